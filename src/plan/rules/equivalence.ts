/** Classes of things that are known to be equal. */
export class Equivalence<Key> {
  private readonly parents = new Map<Key, Key>();

  /** The same member for every member of a class. */
  find(key: Key): Key {
    let root = key;
    for (let parent = this.parents.get(root); parent !== undefined; parent = this.parents.get(root)) root = parent;
    if (root !== key) this.parents.set(key, root);
    return root;
  }

  /** Whether they were apart until now. */
  unite(first: Key, second: Key): boolean {
    const [root, other] = [this.find(first), this.find(second)];
    if (root !== other) this.parents.set(other, root);
    return root !== other;
  }
}
