import type { Codec } from "./network.js";

export interface GeneratedMessage {
  encode(message: never): { finish(): Uint8Array };
  decode(bytes: Uint8Array): unknown;
  toObject(message: never, options: { defaults: boolean }): unknown;
}

/**
 * Carries plain records in a message whose fields have the same names. An unset `optional` field or
 * `oneof` member is absent after decoding, and any other unset message is null.
 */
export function recordCodec<T>(message: GeneratedMessage): Codec<T, T> {
  return {
    encode: (record) => message.encode(record as never),
    decode: (bytes) => message.toObject(message.decode(bytes) as never, { defaults: true }) as T,
  };
}
