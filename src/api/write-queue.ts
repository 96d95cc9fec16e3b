/** Lets one writer at a time change a database, in the order in which they asked. */
export class WriteQueue {
  private isHeld = false;
  private readonly waiting: (() => void)[] = [];

  /** Takes the turn at once, or gives a promise of it. Either way `leave` must follow. */
  enter(): Promise<void> | undefined {
    if (this.isHeld) return new Promise((resolve) => this.waiting.push(resolve));
    this.isHeld = true;
    return undefined;
  }

  leave(): void {
    const next = this.waiting.shift();
    this.isHeld = next !== undefined;
    next?.();
  }
}
