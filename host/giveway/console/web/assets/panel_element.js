// HTML that changes often. It reports `pick` for a click on [data-pick], with that attribute's numbers.

// Change only what differs, so that scrolling, even under a finger, is not interrupted.
function patch(parent, wanted) {
  const nodes = [...parent.childNodes], wantedNodes = [...wanted.childNodes];
  wantedNodes.forEach((next, index) => {
    const node = nodes[index];
    if (!node) parent.append(next);
    else if (node.isEqualNode(next)) return;
    else if (node.nodeType === Node.ELEMENT_NODE && node.cloneNode().isEqualNode(next.cloneNode())) patch(node, next);
    else node.replaceWith(next);
  });
  for (const node of nodes.slice(wantedNodes.length)) node.remove();
}

export default {
  template: `<div @click="click" @pointerdown="isPressed = true" @pointerup="release" @pointerleave="release"></div>`,
  data: () => ({ isPressed: false }),
  methods: {
    show(parts) {
      this.html = parts.html;
      if (!this.isPressed) this.fill(); // A click needs its button to outlast the press.
      return true;
    },
    // The focus and open <details> follow their data-key, if their element moves.
    fill() {
      if (this.html === this.shown) return;
      const wanted = document.createElement("div");
      wanted.innerHTML = this.shown = this.html;
      const find = (root, key) => root.querySelector(`[data-key="${key}"]`);
      const focused = this.$el.contains(document.activeElement) && document.activeElement.dataset.key;
      for (const summary of this.$el.querySelectorAll("details[open] > summary")) {
        find(wanted, summary.dataset.key)?.parentNode.setAttribute("open", "");
      }
      patch(this.$el, wanted);
      if (focused) find(this.$el, focused)?.focus({ preventScroll: true });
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
