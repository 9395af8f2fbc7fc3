/** Numbers gestures and keeps sending each until Python has acknowledged it, so that none is lost or done twice. */
import type { Gesture, Receipt } from "./types";

export type Numbered = Gesture & { number: number };

export interface Parcel {
  inbox: string;
  sender: string;
  /** Makes each parcel differ from the last, or Streamlit would not deliver it. */
  attempt: number;
  gestures: Numbered[];
}

export class Outbox {
  pending: Numbered[] = [];
  private readonly sender = Math.random().toString(36).slice(2);
  private inbox = "";
  private count = 0;
  private attempt = 0;

  constructor(private readonly post: (parcel: Parcel) => void) {}

  send(gesture: Gesture) {
    this.pending = [...this.pending, { ...gesture, number: ++this.count }];
    this.resend();
  }

  resend() {
    if (this.pending.length === 0) return;
    this.post({ inbox: this.inbox, sender: this.sender, attempt: ++this.attempt, gestures: this.pending });
  }

  /** Forget what was handled. Returns a test for whether a gesture's number was settled by this very receipt. */
  acknowledge(receipt: Receipt): (number: number) => boolean {
    const handled = receipt.sender === this.sender ? receipt.handled : 0;
    const settled = this.pending.filter((gesture) => gesture.number <= handled);
    this.pending = this.pending.slice(settled.length);
    if (receipt.inbox !== this.inbox) {
      this.inbox = receipt.inbox;
      this.resend();
    }
    return (number) => settled.some((gesture) => gesture.number === number);
  }
}
