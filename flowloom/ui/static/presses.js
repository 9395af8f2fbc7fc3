// Pressing a button saves the field that was being typed in, and what the page then shows (a problem, a preview) can
// push the button away before the mouse is let go. The button holds on to the pointer, so that it still gets its click.
if (!window.flowloomPresses) {
  window.flowloomPresses = true;
  const SLIP_PX = 12;
  document.addEventListener(
    "pointerdown",
    (down) => {
      const pressed = down.target.closest("button, summary, label");
      if (!pressed || down.pointerType !== "mouse" || !document.activeElement?.matches("input, textarea")) return;
      pressed.setPointerCapture(down.pointerId);
      // Sliding off a button is still a way to change one's mind.
      const slide = (move) => {
        if (Math.hypot(move.x - down.x, move.y - down.y) > SLIP_PX) pressed.releasePointerCapture(down.pointerId);
      };
      pressed.addEventListener("pointermove", slide);
      pressed.addEventListener("lostpointercapture", () => pressed.removeEventListener("pointermove", slide), {
        once: true,
      });
    },
    true,
  );
}
