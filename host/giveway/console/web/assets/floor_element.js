// The floor as an element of the console: pointer, keys and zoom. It reports `pick` events.

import { Floor } from "giveway-floor";

const ARROWS = { ArrowUp: [0, -1], ArrowRight: [1, 0], ArrowDown: [0, 1], ArrowLeft: [-1, 0] };
const DRAG_PIXELS = 5;

export default {
  template: `
    <div class="floor-frame">
      <div class="floor-bar">
        <h2 ref="clock" class="clock"></h2>
        <span ref="caption" class="caption"></span>
        <span ref="cursor" class="cursor-position" aria-live="polite"></span>
        <span class="zoom">
          <button aria-label="Zoom out" @click="zoom(0.5)">−</button>
          <button aria-label="Zoom in" @click="zoom(2)">+</button>
        </span>
      </div>
      <div ref="box" class="floor" :class="{ paints }" tabindex="0" role="application"
        aria-label="Floor. Arrow keys move, Enter picks, plus and minus zoom."
        @pointerdown="press" @pointermove="move" @pointerup="release" @wheel="wheel" @keydown="key"></div>
    </div>`,
  props: { paints: Boolean },
  mounted() {
    this.floor = new Floor(this.$refs.box);
    this.cursor = [0, 0];
  },
  methods: {
    // Resolves once it is on the screen, so a slow browser is sent less.
    show(parts) {
      const floor = this.floor;
      if (parts.background) floor.build(parts.background);
      for (const layer of ["overlay", "notes"]) if (layer in parts) floor[layer].innerHTML = parts[layer];
      for (const line of ["clock", "caption"]) if (line in parts) this.$refs[line].textContent = parts[line];
      if (parts.frames) this.frames = parts.frames;
      if (parts.style) this.style = parts.style;
      floor.show(this.frames, this.frames.places.length - 1, this.style);
      if (parts.frames && floor.zoom > 1 && !this.paints && !this.drag) floor.reveal(floor.places[this.style.chosen]);
      if ("ticks" in parts) this.$el.dataset.ticks = parts.ticks;
      return new Promise((resolve) => requestAnimationFrame(() => resolve(true)));
    },
    zoom(factor) {
      const floor = this.floor, place = floor.places[this.style.chosen];
      if (floor.zoom === 1 && place >= 0) floor.middle = floor.centre(place);
      floor.zoomTo(floor.zoom * factor);
    },
    wheel(event) {
      if (Math.max(this.floor.background.width, this.floor.background.height) < 24) return;
      event.preventDefault();
      this.floor.zoomTo(this.floor.zoom * (event.deltaY < 0 ? 1.25 : 0.8), this.floor.pointAt(event));
    },
    press(event) {
      const robot = event.target.closest("[data-robot]")?.dataset.robot;
      this.drag = { x: event.clientX, y: event.clientY, point: this.floor.pointAt(event), robot };
      this.$refs.box.setPointerCapture(event.pointerId);
      if (this.paints && event.button === 0) this.pick(this.drag.point);
    },
    move(event) {
      const drag = this.drag, point = this.floor.pointAt(event);
      if (drag && this.paints && event.buttons === 1) {
        // A quick stroke skips cells between two events.
        const steps = Math.ceil(2 * Math.hypot(point[0] - drag.point[0], point[1] - drag.point[1]));
        for (let step = 1; step <= steps; step++) {
          const between = drag.point.map((from, axis) => from + ((point[axis] - from) * step) / steps);
          if (this.point(between)) this.pick(between, { isDrag: true });
        }
        drag.point = point;
      } else if (drag && (drag.isDrag ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAG_PIXELS)) {
        this.floor.middle = this.floor.middle.map((at, axis) => at + drag.point[axis] - point[axis]);
        this.floor.fit();
      } else this.point(point);
    },
    release() {
      const drag = this.drag;
      this.drag = null;
      if (drag && !drag.isDrag && !this.paints) this.pick(drag.point, { robot: Number(drag.robot ?? -1) });
    },
    key(event) {
      const { width, height } = this.floor.background, step = ARROWS[event.key], [x, y] = this.cursor;
      const inside = (at, side) => Math.min(Math.max(at, 0), side - 1);
      if (step) {
        this.point([inside(x + step[0], width), inside(y + step[1], height)]);
        this.floor.reveal(this.cursor[1] * width + this.cursor[0]);
      } else if (event.key === "Enter" || event.key === " ") {
        // For a thin wall, that is the cell's east side, or with Shift its south side.
        const point = event.shiftKey ? [x + 0.5, y + 0.9] : [x + 0.9, y + 0.5];
        this.pick(point, { robot: this.floor.places.indexOf(y * width + x) });
      } else if ("+=-".includes(event.key)) this.zoom(event.key === "-" ? 0.5 : 2);
      else return;
      event.preventDefault();
    },
    // Move the cursor, and say whether it came to another cell.
    point(point) {
      const [x, y] = point.map(Math.floor), { width, height } = this.floor.background;
      if (x < 0 || y < 0 || x >= width || y >= height) return false;
      const isNew = x !== this.cursor[0] || y !== this.cursor[1];
      this.cursor = [x, y];
      this.floor.cursor.setAttribute("d", `M${x} ${y}h1v1h-1z`);
      if (isNew) this.$refs.cursor.textContent = `[${x}, ${y}]`;
      return isNew;
    },
    pick(point, more = {}) {
      this.point(point);
      this.$emit("pick", { x: point[0], y: point[1], robot: -1, isDrag: false, ...more });
    },
  },
};
