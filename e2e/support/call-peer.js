/** Calls another program's API, and gives its parsed answer. A body that is text goes as it is. Throws on anything but success. */
export async function callPeer(name, url, { method, headers, body }) {
  const response = await fetch(url, {
    method,
    headers,
    ...(body !== undefined && { body: typeof body === "string" ? body : JSON.stringify(body) }),
    signal: AbortSignal.timeout(20_000),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${name} answered ${url} with ${response.status}: ${text}`);
  return text ? JSON.parse(text) : undefined;
}
