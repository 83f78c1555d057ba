/** The inside of a 100 by 100 SVG for each product, drawn in strokes. */
export const DRAWINGS: Readonly<Record<string, string>> = {
  anchor:
    '<circle cx="50" cy="19" r="7"/><path d="M50 26v58M36 37h28M20 58c2 16 14 26 30 26s28-10 30-26M13 66l7-9 10 6M87 66l-7-9-10 6"/>',
  compass:
    '<circle cx="50" cy="50" r="35"/><path d="M50 15v6M50 79v6M15 50h6M79 50h6M66 34L56 56 34 66l10-22z"/><path d="M66 34L56 56 44 44z" fill="currentColor"/>',
  lifebuoy:
    '<circle cx="50" cy="50" r="35"/><circle cx="50" cy="50" r="17"/><circle cx="50" cy="50" r="26" stroke-width="18" stroke-linecap="butt" stroke-dasharray="15 25.84" stroke-dashoffset="-13"/>',
  lantern:
    '<path d="M39 25c0-17 22-17 22 0M36 33l4-8h20l4 8zM38 33c-10 14-10 28 0 42h24c10-14 10-28 0-42M34 75h32v10H34z"/><path d="M50 47c8 10 7 18 0 18s-8-8 0-18z" fill="currentColor"/>',
  wheel:
    '<circle cx="50" cy="50" r="27"/><circle cx="50" cy="50" r="7" fill="currentColor"/><path d="M50 12v76M12 50h76M23 23l54 54M77 23L23 77"/>',
  sail: '<path d="M53 13v53h28C78 44 68 26 53 13zM45 26L21 66h24zM17 74h66l-10 12H28z"/>',
};
