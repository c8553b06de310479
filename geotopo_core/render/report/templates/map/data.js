// Unpack what map_data.py packed. A row is a feature of the layer, and a line is one of its parts.
function decompress(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const readJson = (id) => JSON.parse(document.getElementById(id).textContent);
const unpackIntegers = async (text) => new Int32Array(await decompress(text).arrayBuffer());

// Line i has the x and y coordinates in `xy` from starts[i] up to starts[i + 1].
async function unpackLines(packed, unitsPerMetre) {
  const [steps, sizes] = await Promise.all([packed.steps, packed.sizes].map(unpackIntegers));
  const xy = new Float64Array(steps.length);
  const starts = new Int32Array(sizes.length + 1);
  for (let i = 0; i < xy.length; i++) xy[i] = (i > 1 ? xy[i - 2] : 0) + steps[i] / unitsPerMetre;
  for (let line = 0; line < sizes.length; line++) starts[line + 1] = starts[line] + 2 * sizes[line];
  return { colour: packed.colour, xy, starts };
}

async function unpackBasemap(id) {
  const basemap = readJson(id);
  const unpack = (packed) => unpackLines(packed, basemap.unitsPerMetre);
  [basemap.lines, basemap.runs, ...basemap.land] = await Promise.all([basemap.lines, basemap.runs, ...basemap.land].map(unpack));
  for (const key of ["rowSteps", "runStreets", "runTolerances", "streetOf", "lengths"]) basemap[key] = await unpackIntegers(basemap[key]);
  basemap.names = await decompress(basemap.names).json();
  let row = 0;
  basemap.rowOf = basemap.rowSteps.map((step) => (row += step));
  return basemap;
}

// The maps of one page share their basemap.
const basemaps = {};
async function loadMap(root) {
  const basemap = await (basemaps[root.dataset.basemap] ??= unpackBasemap(root.dataset.basemap));
  const layer = readJson(`${root.id}-layer`);
  for (const key of ["strokeOf", "shareClasses", "sharePercents"]) layer[key] = await unpackIntegers(layer[key]);
  return { basemap, layer };
}
