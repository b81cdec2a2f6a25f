/** The log indexes at which a stored record was made and last changed. */
export interface Indexed {
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}
