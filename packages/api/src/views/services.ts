export interface ServiceStub {
  readonly ServiceName: string;
  /** Those of all its instances. */
  readonly Tags: readonly string[];
}

export interface NamespaceServices {
  readonly Namespace: string;
  readonly Services: readonly ServiceStub[];
}
