// A view is a window of `width` by `height` pixels, centred on (x, y), at `scale` pixels per metre.
const BACKDROP = "#dfe3e8";
const MARKER = "#ffe94d";
const PIXELS_PER_MM = 96 / 25.4;

const mapScale = (view) => (1000 * PIXELS_PER_MM) / view.scale;
const origin = ({ x, y, scale, width, height }) => [width / 2 - x * scale, height / 2 + y * scale];

// What look.unit_mm computes, in pixels.
function unitIn(view) {
  const { mm, growth, range } = data.unit;
  return PIXELS_PER_MM * Math.min(range[1], Math.max(range[0], mm * (1e4 / mapScale(view)) ** growth));
}

function stroke(context, view, lines, colour, lineWidth) {
  const { scale, width, height } = view;
  const [left, top] = origin(view);
  // Round ends cannot be seen on thin lines, and are several times slower.
  const ends = lineWidth > 1.5 ? ["round", "round"] : ["butt", "bevel"];
  Object.assign(context, { strokeStyle: colour, lineWidth, lineCap: ends[0], lineJoin: ends[1] });
  context.beginPath();
  let pending = 0;
  for (const line of lines) {
    const end = starts[line + 1];
    let penDown = false;
    let ax = left + xy[starts[line]] * scale;
    let ay = top - xy[starts[line] + 1] * scale;
    for (let i = starts[line] + 2; i < end; i += 2) {
      const bx = left + xy[i] * scale;
      const by = top - xy[i + 1] * scale;
      if (i + 2 < end && Math.abs(bx - ax) + Math.abs(by - ay) < 1.5) continue;
      const outside = (ax < 0 && bx < 0) || (ay < 0 && by < 0) || (ax > width && bx > width) || (ay > height && by > height);
      if (!outside) {
        if (!penDown) context.moveTo(ax, ay);
        context.lineTo(bx, by);
        pending++;
      }
      [penDown, ax, ay] = [!outside, bx, by];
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

function fill(context, view, rings) {
  const [left, top] = origin(view);
  context.beginPath();
  for (let ring = 0; ring + 1 < rings.starts.length; ring++) {
    for (let i = rings.starts[ring]; i < rings.starts[ring + 1]; i += 2) {
      context[i === rings.starts[ring] ? "moveTo" : "lineTo"](left + rings.xy[i] * view.scale, top - rings.xy[i + 1] * view.scale);
    }
  }
  context.fillStyle = rings.colour;
  context.fill();
}

// With a type picked, the others are a backdrop. The marked lines lie on a highlighter's stroke.
function drawStreets(context, view, pickedType, markedLines) {
  const unit = unitIn(view);
  const shown = (pen) => !pickedType || pen.number === pickedType;
  const each = (draw) => data.pens.forEach((pen, index) => draw(pen, (...style) => stroke(context, view, linesOfPen[index], ...style)));
  for (const rings of grounds) fill(context, view, rings);
  each((pen, draw) => shown(pen) || draw(BACKDROP, 0.8 * unit));
  stroke(context, view, markedLines, "#1f2933", 4 * unit + 10);
  stroke(context, view, markedLines, MARKER, 4 * unit + 8);
  each((pen, draw) => shown(pen) && pen.casing && draw(pen.casing, pen.casing_width * unit));
  each((pen, draw) => shown(pen) && draw(pen.colour, Math.max(pen.width, pickedType && 1.7) * unit));
}
