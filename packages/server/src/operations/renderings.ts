// The JSON of records that are read far more often than they change. Writing it out is most of what such a read costs.

const MOST_CHARACTERS = 4 << 20;

export class Rendered<T> {
  declare readonly type: T;
  readonly json: string;

  constructor(value: T) {
    this.json = JSON.stringify(value);
  }
}

export class Renderings {
  #byRow = new WeakMap<object, { readonly other: object; readonly rendered: Rendered<unknown> }>();
  #characters = 0;

  /** `view` must be the same for as long as these two rows are current. */
  of<T>(row: object, other: object, view: T): Rendered<T> {
    const known = this.#byRow.get(row);
    if (known?.other === other) return known.rendered as Rendered<T>;
    const rendered = new Rendered(view);
    if (this.#characters > MOST_CHARACTERS) [this.#byRow, this.#characters] = [new WeakMap(), 0];
    this.#characters += rendered.json.length;
    this.#byRow.set(row, { other, rendered });
    return rendered;
  }
}
