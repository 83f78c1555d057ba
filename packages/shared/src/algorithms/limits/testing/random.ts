export type Random = () => number;

/** Draws in (0, 1), from a 32-bit counter through an integer hash. */
export function seeded(seed: number): Random {
  let counter = Math.imul(seed, 0x2545f491);
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  };
}

export const exponential = (random: Random, mean: number) => -mean * Math.log(random());

export function logNormal(random: Random, mean: number, sigma: number): number {
  const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  return mean * Math.exp(sigma * normal - sigma ** 2 / 2);
}
