/** A primitive that the compiler will not confuse with another of the same type. */
export type Brand<Base, Name extends string> = Base & { readonly __brand: Name };
