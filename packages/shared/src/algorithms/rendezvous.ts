/**
 * Rendezvous hashing: a key belongs to the member with the highest weight / −ln(hash(key, member)). Every caller gets
 * the same answer with no ring to share, and a new member takes only the keys that it wins.
 */

/** FNV-1a. Stable across agents and releases, as sessions depend on it. */
export function hashText(text: string): number {
  let hash = 0x81_1c_9d_c5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01_00_01_93);
  return scramble(hash);
}

export function rendezvousScore(keyHash: number, memberHash: number, weight: number): number {
  return weight / -Math.log((scramble(keyHash ^ memberHash) + 0.5) / 2 ** 32);
}

/** The finishing step of MurmurHash3. */
function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85_eb_ca_6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2_b2_ae_35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
