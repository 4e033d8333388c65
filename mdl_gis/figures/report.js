// The report's map. Coordinates are the cells of atlas.py.
"use strict";

// A line is cut into runs of this many edges, each with a box, so that a close-up passes over most of them.
const RUN = 64;
// The canvas strokes this many vertices smoothly. More are plotted pixel by pixel, which is many times faster.
const MOST_STROKED = 30000;

async function unpack(text) {
  const raw = atob(text), packed = new Uint8Array(raw.length);
  for (let i = 0; i < raw.length; i++) packed[i] = raw.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer()), count = bytes.length / 4;
  const numbers = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    numbers[i] = bytes[i] | bytes[count + i] << 8 | bytes[2 * count + i] << 16 | bytes[3 * count + i] << 24;
  }
  const xy = numbers.subarray(1 + numbers[0]), runs = [];
  for (let i = 2; i < xy.length; i++) xy[i] += xy[i - 2];
  let start = 0;
  for (const size of numbers.subarray(1, 1 + numbers[0])) {
    for (let first = start; first < start + size - 1; first += RUN) {
      const last = Math.min(first + RUN, start + size - 1);
      let left = Infinity, top = Infinity, right = -Infinity, bottom = -Infinity;
      for (let i = first; i <= last; i++) {
        left = Math.min(left, xy[2 * i]), right = Math.max(right, xy[2 * i]);
        top = Math.min(top, xy[2 * i + 1]), bottom = Math.max(bottom, xy[2 * i + 1]);
      }
      runs.push(first, last, left, top, right, bottom);
    }
    start += size;
  }
  return { xy, runs: Int32Array.from(runs) };
}

function drawLines(context, { xy, runs }, view, colour, width) {
  const { width: columns, height: rows } = context.canvas, zoom = view.zoom * devicePixelRatio;
  const left = view.x - columns / 2 / zoom, top = view.y - rows / 2 / zoom, seen = [];
  let vertices = 0;
  for (let r = 0; r < runs.length; r += 6) {
    if (runs[r + 4] < left || runs[r + 5] < top || runs[r + 2] > left + columns / zoom || runs[r + 3] > top + rows / zoom) continue;
    seen.push(r);
    vertices += runs[r + 1] - runs[r];
  }
  const image = vertices > MOST_STROKED ? context.getImageData(0, 0, columns, rows) : null;
  const pixels = image && new Uint32Array(image.data.buffer);
  const [ink] = new Uint32Array(Uint8Array.from(`${colour}ff`.match(/\w\w/g), (hex) => parseInt(hex, 16)).buffer);
  context.beginPath();
  for (const r of seen) {
    let ax = (xy[2 * runs[r]] - left) * zoom, ay = (xy[2 * runs[r] + 1] - top) * zoom;
    for (let i = runs[r] + 1; i <= runs[r + 1]; i++) {
      const bx = (xy[2 * i] - left) * zoom, by = (xy[2 * i + 1] - top) * zoom;
      const steps = Math.ceil(Math.max(Math.abs(bx - ax), Math.abs(by - ay), 1));
      if (image && steps < columns) {
        for (let step = 0; step < steps; step++) {
          const x = ax + (bx - ax) * step / steps, y = ay + (by - ay) * step / steps;
          if (x >= 0 && x < columns && y >= 0 && y < rows) pixels[(y | 0) * columns + (x | 0)] = ink;
        }
      } else {
        context.moveTo(ax, ay);
        context.lineTo(bx, by);
      }
      ax = bx, ay = by;
    }
  }
  if (image) context.putImageData(image, 0, 0);
  Object.assign(context, { strokeStyle: colour, lineWidth: (image ? 1 : width) * devicePixelRatio, lineCap: "round" });
  context.stroke();
}

function drawSpot(context, [ax, ay, bx, by], view, colour) {
  const ratio = devicePixelRatio, zoom = view.zoom * ratio, { width, height } = context.canvas;
  const place = (x, y) => [(x - view.x) * zoom + width / 2, (y - view.y) * zoom + height / 2];
  Object.assign(context, { strokeStyle: colour, lineWidth: 2.5 * ratio });
  context.beginPath();
  context.arc(...place((ax + bx) / 2, (ay + by) / 2), Math.hypot(bx - ax, by - ay) * zoom / 2 + 14 * ratio, 0, 7);
  context.moveTo(...place(ax, ay));
  context.lineTo(...place(bx, by));
  context.stroke();
}

function lengthText(value, unit) {
  const [size, name] = unit == "m" && value >= 1000 ? [1000, "km"] : [1, unit];
  return `${(value / size).toLocaleString("en", { maximumSignificantDigits: 3 })} ${name}`;
}

async function startMap(section) {
  const data = JSON.parse(section.querySelector("script").textContent), canvas = section.querySelector("canvas");
  const context = canvas.getContext("2d", { willReadFrequently: true }), view = {};
  const lines = { before: await unpack(data.before), after: await unpack(data.after) };
  const fitting = () => 0.95 * Math.min(canvas.clientWidth / (data.size[0] || 1), canvas.clientHeight / (data.size[1] || 1));
  let spot = data.spots[0], waiting = false;

  function draw() {
    waiting = false;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    for (const box of section.querySelectorAll("input:checked")) {
      drawLines(context, lines[box.name], view, data.colours[box.name], box.name == "before" ? 2.5 : 1);
    }
    if (spot) drawSpot(context, spot, view, data.colours.mark);
    section.querySelector("output").value = `${lengthText(canvas.clientWidth / view.zoom * data.cell, canvas.dataset.unit)} across`;
  }
  function show(x, y, zoom) {
    Object.assign(view, { x, y, zoom });
    if (!waiting) requestAnimationFrame(draw);
    waiting = true;
  }
  // Zoom about a point that is so many pixels from the middle.
  function zoomBy(factor, dx = 0, dy = 0) {
    const zoom = Math.min(Math.max(view.zoom * factor, fitting() / 2), 50), shift = 1 / view.zoom - 1 / zoom;
    show(view.x + dx * shift, view.y + dy * shift, zoom);
  }
  const showAll = () => show(data.size[0] / 2, data.size[1] / 2, fitting());

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomBy(2 ** (-event.deltaY / 200), event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2);
  });
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (event.buttons) show(view.x - event.movementX / view.zoom, view.y - event.movementY / view.zoom, view.zoom);
  };
  const [closer, farther, all] = section.querySelectorAll(".tools button");
  closer.onclick = () => zoomBy(2);
  farther.onclick = () => zoomBy(0.5);
  all.onclick = showAll;
  section.onchange = () => zoomBy(1);
  section.querySelectorAll(".worst button").forEach((button, number, buttons) => {
    button.closest("tr").onclick = () => {
      buttons.forEach((other) => other.ariaCurrent = other == button ? "true" : null);
      spot = data.spots[number];
      show(spot[0], spot[1], canvas.clientHeight / 2 / spot[4]);
      canvas.scrollIntoView({ block: "nearest" });
    };
  });
  showAll();
  new ResizeObserver(() => zoomBy(1)).observe(canvas);
}

document.querySelectorAll("section:has(canvas)").forEach(startMap);
