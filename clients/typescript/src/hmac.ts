/** HMAC-SHA256, from Web Crypto. */
type Bytes = Uint8Array<ArrayBuffer>;

export async function hmac(secret: Bytes, data: Bytes): Promise<Uint8Array> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", secret, algorithm, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign(algorithm, key, data));
}
