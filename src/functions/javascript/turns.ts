/** Lets a limited number of calls be pending at once, first come first served. */
export class Turns {
  readonly limit: number;
  private readonly waiting: (() => void)[] = [];
  private pending = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  /** Gives a promise only where the caller must wait. */
  take(): Promise<void> | undefined {
    if (this.pending >= this.limit) return new Promise((resolve) => this.waiting.push(resolve));
    this.pending++;
    return undefined;
  }

  end(): void {
    const next = this.waiting.shift();
    if (next) next();
    else this.pending--;
  }
}
