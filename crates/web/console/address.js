// Keeps the map and the view in the address, so that a link or a reload shows the same place.

/** @returns {{ map: string, view?: { x: number, z: number, scale: number } }} */
export function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const [x, z, scale] = ["x", "z", "scale"].map((name) => Number(parameters.get(name) ?? NaN));
  return { map: parameters.get("map") ?? "", view: Number.isFinite(x + z + scale) ? { x, z, scale } : undefined };
}

/** @param {string} map @param {{ x: number, z: number, scale: number }} view */
export function writeAddress(map, { x, z, scale }) {
  const parameters = new URLSearchParams({ map, x: x.toFixed(2), z: z.toFixed(2), scale: scale.toPrecision(5) });
  history.replaceState(null, "", `#${parameters}`);
}
