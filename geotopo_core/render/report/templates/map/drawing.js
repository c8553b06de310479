// Draw the land and the streets on a canvas.
// A view is a window of `width` by `height` pixels, centred on (x, y), at `scale` pixels per metre.
const INK = "#1f2933";
const BACKDROP = "#dfe3e8";
const HIGHLIGHT = "#ffe94d";
const PIXELS_PER_MM = 96 / 25.4;
const { lines: { xy, starts }, rowOf, streetOf, names } = basemap;

const mapScale = (view) => (1000 * PIXELS_PER_MM) / view.scale;
// The pixel at which the map's (0, 0) lies.
const origin = ({ x, y, scale, width, height }) => [width / 2 - x * scale, height / 2 + y * scale];

function groupByStroke(lines) {
  const groups = layer.strokes.map(() => []);
  for (const line of lines) groups[layer.strokeOf[rowOf[line]]].push(line);
  return groups;
}
const linesByStroke = groupByStroke(rowOf.keys());

// The width of an ordinary street in pixels, as symbology.unit_mm computes it.
function unitPixels(view) {
  const { mm, growth, range } = basemap.unit;
  return PIXELS_PER_MM * Math.min(range[1], Math.max(range[0], mm * (1e4 / mapScale(view)) ** growth));
}

function strokeLines(context, view, lines, colour, lineWidth) {
  const { scale, width, height } = view;
  const [left, top] = origin(view);
  // Round ends cannot be seen on thin lines, and are several times slower.
  const [lineCap, lineJoin] = lineWidth > 1.5 ? ["round", "round"] : ["butt", "bevel"];
  Object.assign(context, { strokeStyle: colour, lineWidth, lineCap, lineJoin });
  context.beginPath();
  let pending = 0;
  for (const line of lines) {
    const end = starts[line + 1];
    let isStarted = false;
    let ax = left + xy[starts[line]] * scale;
    let ay = top - xy[starts[line] + 1] * scale;
    for (let i = starts[line] + 2; i < end; i += 2) {
      const bx = left + xy[i] * scale;
      const by = top - xy[i + 1] * scale;
      if (i + 2 < end && Math.abs(bx - ax) + Math.abs(by - ay) < 1.5) continue;
      const isOutside = (ax < 0 && bx < 0) || (ay < 0 && by < 0) || (ax > width && bx > width) || (ay > height && by > height);
      if (!isOutside) {
        if (!isStarted) context.moveTo(ax, ay);
        context.lineTo(bx, by);
        pending++;
      }
      [isStarted, ax, ay] = [!isOutside, bx, by];
    }
    // The cost of a path grows faster than its length.
    if (pending > 200) {
      context.stroke();
      context.beginPath();
      pending = 0;
    }
  }
  context.stroke();
}

function drawLand(context, view) {
  const [left, top] = origin(view);
  for (const rings of basemap.land) {
    context.beginPath();
    for (let ring = 0; ring + 1 < rings.starts.length; ring++) {
      for (let i = rings.starts[ring]; i < rings.starts[ring + 1]; i += 2) {
        context[i === rings.starts[ring] ? "moveTo" : "lineTo"](left + rings.xy[i] * view.scale, top - rings.xy[i + 1] * view.scale);
      }
    }
    context.fillStyle = rings.colour;
    context.fill();
  }
}

// With one class isolated, the others are grey. The selected lines keep their colours, on a yellow highlight.
function drawStreets(context, view, isolatedClass, selectedLines) {
  const unit = unitPixels(view);
  const draw = (lines, colour, width) => strokeLines(context, view, lines, colour, width * unit);
  const isHidden = (stroke) => isolatedClass && stroke.number !== isolatedClass;
  const selected = groupByStroke(selectedLines);
  const coloured = layer.strokes.map((stroke, index) => [stroke, (isHidden(stroke) ? selected : linesByStroke)[index]]);
  layer.strokes.forEach((stroke, index) => isHidden(stroke) && draw(linesByStroke[index], BACKDROP, 0.8));
  draw(selectedLines, INK, 4 + 10 / unit);
  draw(selectedLines, HIGHLIGHT, 4 + 8 / unit);
  for (const [stroke, lines] of coloured) if (stroke.casing) draw(lines, stroke.casing, stroke.casing_width);
  for (const [stroke, lines] of coloured) draw(lines, stroke.colour, Math.max(stroke.width, isolatedClass && 1.7));
}
