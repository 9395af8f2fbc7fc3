/** A Material Symbols icon, in the font that Streamlit serves. */
export function Icon({ name, className = "" }: { name: string; className?: string }) {
  return <span className={`icon ${className}`} data-icon={name} aria-hidden="true" />;
}
