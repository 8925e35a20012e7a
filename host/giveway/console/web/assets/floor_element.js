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
        <span ref="spot" class="spot" aria-live="polite"></span>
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
    this.spot = [0, 0];
  },
  methods: {
    // Resolves once it is on the screen, so a slow browser is sent less.
    show(scene) {
      const floor = this.floor;
      if (scene.stage) floor.build(scene.stage);
      for (const layer of ["overlay", "notes"]) if (layer in scene) floor[layer].innerHTML = scene[layer];
      for (const line of ["clock", "caption"]) if (line in scene) this.$refs[line].textContent = scene[line];
      if (scene.clip) this.clip = scene.clip;
      if (scene.looks) this.looks = scene.looks;
      floor.show(this.clip, this.clip.places.length - 1, this.looks);
      if (scene.clip && floor.zoom > 1 && !this.paints && !this.grip) floor.reveal(floor.places[this.looks.chosen]);
      if ("ticks" in scene) this.$el.dataset.ticks = scene.ticks;
      return new Promise((resolve) => requestAnimationFrame(() => resolve(true)));
    },
    zoom(factor) {
      const floor = this.floor, place = floor.places[this.looks.chosen];
      if (floor.zoom === 1 && place >= 0) floor.middle = floor.centre(place);
      floor.zoomTo(floor.zoom * factor);
    },
    wheel(event) {
      if (Math.max(this.floor.stage.width, this.floor.stage.height) < 24) return;
      event.preventDefault();
      this.floor.zoomTo(this.floor.zoom * (event.deltaY < 0 ? 1.25 : 0.8), this.floor.pointAt(event));
    },
    press(event) {
      const robot = event.target.closest("[data-robot]")?.dataset.robot;
      this.grip = { x: event.clientX, y: event.clientY, point: this.floor.pointAt(event), robot };
      this.$refs.box.setPointerCapture(event.pointerId);
      if (this.paints && event.button === 0) this.pick(this.grip.point);
    },
    move(event) {
      const grip = this.grip, point = this.floor.pointAt(event);
      if (grip && this.paints && event.buttons === 1) {
        // A quick stroke skips cells between two events.
        const steps = Math.ceil(2 * Math.hypot(point[0] - grip.point[0], point[1] - grip.point[1]));
        for (let step = 1; step <= steps; step++) {
          const between = grip.point.map((from, axis) => from + ((point[axis] - from) * step) / steps);
          if (this.point(between)) this.pick(between, { isDrag: true });
        }
        grip.point = point;
      } else if (grip && (grip.isDrag ||= Math.hypot(event.clientX - grip.x, event.clientY - grip.y) > DRAG_PIXELS)) {
        this.floor.middle = this.floor.middle.map((at, axis) => at + grip.point[axis] - point[axis]);
        this.floor.frame();
      } else this.point(point);
    },
    release() {
      const grip = this.grip;
      this.grip = null;
      if (grip && !grip.isDrag && !this.paints) this.pick(grip.point, { robot: Number(grip.robot ?? -1) });
    },
    key(event) {
      const { width, height } = this.floor.stage, step = ARROWS[event.key], [x, y] = this.spot;
      const inside = (at, side) => Math.min(Math.max(at, 0), side - 1);
      if (step) {
        this.point([inside(x + step[0], width), inside(y + step[1], height)]);
        this.floor.reveal(this.spot[1] * width + this.spot[0]);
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
      const [x, y] = point.map(Math.floor), { width, height } = this.floor.stage;
      if (x < 0 || y < 0 || x >= width || y >= height) return false;
      const isNew = x !== this.spot[0] || y !== this.spot[1];
      this.spot = [x, y];
      this.floor.cursor.setAttribute("d", `M${x} ${y}h1v1h-1z`);
      if (isNew) this.$refs.spot.textContent = `[${x}, ${y}]`;
      return isNew;
    },
    pick(point, more = {}) {
      this.point(point);
      this.$emit("pick", { x: point[0], y: point[1], robot: -1, isDrag: false, ...more });
    },
  },
};
