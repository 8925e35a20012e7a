// HTML that changes often. It keeps the focus and what is open, and reports `pick` for [data-pick].

export default {
  template: `<div @click="click" @pointerdown="isPressed = true" @pointerup="release" @pointerleave="release"></div>`,
  data: () => ({ isPressed: false }),
  methods: {
    show(parts) {
      this.html = parts.html;
      if (!this.isPressed) this.fill(); // A click needs its button to outlast the press.
      return true;
    },
    fill() {
      if (this.html === this.shown) return;
      const find = (key) => this.$el.querySelector(`[data-key="${key}"]`);
      const focused = this.$el.contains(document.activeElement) && document.activeElement.dataset.key;
      const open = [...this.$el.querySelectorAll("details[open] > summary")].map((node) => node.dataset.key);
      this.$el.innerHTML = this.shown = this.html;
      for (const key of open) find(key)?.parentNode.setAttribute("open", "");
      if (focused) find(focused)?.focus({ preventScroll: true });
    },
    release() {
      this.isPressed = false;
      setTimeout(this.fill);
    },
    click(event) {
      const pick = event.target.closest("[data-pick]")?.dataset.pick;
      if (pick) this.$emit("pick", { numbers: pick.split(" ").map(Number) });
    },
  },
};
