/** The whole flow as a PNG. It is painted from the layout, because the page holds only what is in sight. */
import { type Box, type Piece, pathOf } from "./drawing";
import { layOut } from "./layout";
import { SIZE } from "./measure";
import type { Stage } from "./stage";

const MARGIN = 32;
const ICONS = '"Material Symbols Rounded"';
/** Browsers refuse a larger canvas. */
const MAX_SIDE = 32_000;
const MAX_AREA = 100_000_000;

export function downloadPicture({ session, board }: Stage) {
  const { view, folded } = session.state;
  const { pieces, wires, bounds } = layOut(view.steps, view.room, folded, true);
  const [width, height] = [bounds.width + 2 * MARGIN, bounds.height + 2 * MARGIN];
  const scale = Math.min(2, MAX_SIDE / width, MAX_SIDE / height, Math.sqrt(MAX_AREA / width / height));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const painter = new Painter(pen, board());
  pen.scale(scale, scale);
  painter.box({ x: 0, y: 0, width, height }, 0, "paper");
  pen.translate(MARGIN - bounds.x, MARGIN - bounds.y);

  for (const piece of pieces) if (piece.type === "frame") painter.box(piece, 12, "frame", "line");
  for (const wire of wires) {
    Object.assign(pen, { strokeStyle: painter.colour("wire"), lineWidth: 1.5 });
    pen.stroke(new Path2D(pathOf(wire)));
    if (!wire.caption) continue;
    const [x, y] = wire.caption.at;
    painter.box({ x: x - 17, y: y - 8, width: 34, height: 16 }, 8, "paper");
    painter.text(wire.caption.text, x, y, 34, "10px", "muted", "center");
  }
  for (const piece of pieces) painter.piece(piece);

  canvas.toBlob((blob) => {
    if (!blob) return session.set({ notice: { text: "This flow is too large for one picture. Fold some groups." } });
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: `${view.name || "flow"}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

class Painter {
  private readonly style: CSSStyleDeclaration;

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    themed: HTMLElement,
  ) {
    this.style = getComputedStyle(themed);
    pen.textBaseline = "middle";
  }

  colour(name: string): string {
    return this.style.getPropertyValue(`--${name}`);
  }

  box({ x, y, width, height }: Box, radius: number, fill: string, border?: string) {
    const { pen } = this;
    pen.beginPath();
    pen.roundRect(x, y, width, height, radius);
    pen.fillStyle = this.colour(fill);
    pen.fill();
    if (!border) return;
    Object.assign(pen, { strokeStyle: this.colour(border), lineWidth: 1 });
    pen.stroke();
  }

  text(text: string, x: number, y: number, room: number, font: string, colour: string, textAlign = "left") {
    const { pen } = this;
    Object.assign(pen, { font: `${font} ${this.style.fontFamily}`, fillStyle: this.colour(colour), textAlign });
    const letters = [...text.slice(0, 120)];
    let shown = letters.join("");
    while (pen.measureText(shown).width > room && letters.pop()) shown = `${letters.join("")}…`;
    pen.fillText(shown, x, y);
  }

  icon(name: string, x: number, y: number, colour: string) {
    Object.assign(this.pen, { font: `17px ${ICONS}`, fillStyle: this.colour(colour), textAlign: "left" });
    this.pen.fillText(name, x, y);
  }

  piece(piece: Piece) {
    const { x, y, width, height } = piece;
    if (piece.type === "card") {
      const { step } = piece;
      this.box(piece, 9, "card", step.mark ?? "line");
      this.icon(step.icon, x + 10, y + 18, `kind-${step.kind}`);
      this.text(step.name, x + 33, y + 18, width - 42, "600 13.5px", "text");
      this.text(step.summary, x + 10, y + 38, width - 20, "11.5px", "muted");
      if (step.note) this.text(step.note, x + 10, y + SIZE.cardHeight + 12, width - 20, "italic 11.5px", "text");
    } else if (piece.type === "label") {
      this.box(piece, 8, "paper", "line");
      this.text(
        piece.branch.name,
        x + width / 2,
        y + (piece.step.routed ? 14 : 11),
        width - 16,
        "600 12px",
        "text",
        "center",
      );
      if (piece.step.routed)
        this.text(piece.branch.about, x + width / 2, y + 29, width - 16, "11px", "muted", "center");
    } else if (piece.type === "pill") {
      this.box(piece, height / 2, "card", "line");
      this.text(
        piece.text,
        x + width / 2,
        y + height / 2,
        width - 20,
        piece.end ? "600 12.5px" : "11.5px",
        "text",
        "center",
      );
    }
  }
}
