// The streets, as street_types.py packed them. A row is a feature of the layer, and a line is one of its parts.
const data = JSON.parse(document.getElementById("data").textContent);

function inflate(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const integers = async (text) => new Int32Array(await inflate(text).arrayBuffer());

// Line i runs through the x and y in xy from starts[i] up to starts[i + 1].
async function unpackLines(packed) {
  const [steps, sizes] = await Promise.all([packed.steps, packed.sizes].map(integers));
  const xy = new Float64Array(steps.length);
  const starts = new Int32Array(sizes.length + 1);
  for (let i = 0; i < xy.length; i++) xy[i] = (i > 1 ? xy[i - 2] : 0) + steps[i] / data.unitsPerMetre;
  for (let line = 0; line < sizes.length; line++) starts[line + 1] = starts[line] + 2 * sizes[line];
  return { ...packed, xy, starts };
}

const [{ xy, starts }, runs, ...grounds] = await Promise.all([data.lines, data.runs, ...data.grounds].map(unpackLines));
const [rowOf, streetOfRun, bendOfRun, penOf, streetOf, metres, mixTypes, mixPercents, activity] = await Promise.all(
  ["rowSteps", "streetOfRun", "bendOfRun", "penOf", "streetOf", "metres", "mixTypes", "mixPercents", "activity"]
    .map((key) => integers(data[key])),
);
const names = await inflate(data.names).json();
// A large city has megabytes of reasons, and the map need not wait for them.
let reasons = [];

const linesOfPen = data.pens.map(() => []);
for (let line = 0; line < rowOf.length; line++) {
  if (line) rowOf[line] += rowOf[line - 1];
  linesOfPen[penOf[rowOf[line]]].push(line);
}
const typeOf = (row) => data.pens[penOf[row]].number;
// The likeliest few types of each row, the main one first.
const MIXED = mixTypes.length / penOf.length;
const percentOf = (row) => mixPercents[MIXED * row];
const distance = (length) =>
  length < 995 ? `${length < 100 ? length : 10 * Math.round(length / 10)} m` : `${(length / 1000).toFixed(1)} km`;
