type Weigh = (key: string, value: unknown) => number;

/** Keeps the values that were used last, up to a total weight. By default, each weighs one. */
export class Recent {
  private readonly capacity: number;
  private readonly weigh: Weigh;
  /** In order of last use. */
  private readonly values = new Map<string, unknown>();
  private weight = 0;

  constructor(capacity: number, weigh: Weigh = () => 1) {
    this.capacity = capacity;
    this.weigh = weigh;
  }

  get(key: string): unknown {
    const value = this.values.get(key);
    if (this.values.delete(key)) this.values.set(key, value);
    return value;
  }

  set(key: string, value: unknown): void {
    this.remove(key);
    this.values.set(key, value);
    this.weight += this.weigh(key, value);
    while (this.weight > this.capacity) this.remove(this.values.keys().next().value as string);
  }

  private remove(key: string): void {
    const value = this.values.get(key);
    if (this.values.delete(key)) this.weight -= this.weigh(key, value);
  }
}
