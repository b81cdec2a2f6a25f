/** The variables that may be named at a point in a template. */
export class Scope {
  readonly #names = new Set(["$"]);
  /** Those of `#names` that hide no other, in the order of their declaration. */
  readonly #declared: string[] = [];

  get names(): ReadonlySet<string> {
    return this.#names;
  }

  declare(name: string): void {
    if (!this.#names.has(name)) this.#declared.push(name);
    this.#names.add(name);
  }

  /** Forgets afterwards what `parse` declares. */
  within<T>(parse: () => T): T {
    const before = this.#declared.length;
    const result = parse();
    for (const name of this.#declared.splice(before)) this.#names.delete(name);
    return result;
  }
}
