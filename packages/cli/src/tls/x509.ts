// The library needs this polyfill before it loads, and the bundle does not keep the order of static imports.
await import("reflect-metadata");

export const x509 = await import("@peculiar/x509");
