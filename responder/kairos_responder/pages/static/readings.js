// Shows a chart's value under the pointer, or under the arrow keys.

const tip = document.getElementById("reading");
let place = 0;

function show(chart, choose) {
  const readings = chart.dataset.readings.split("|");
  const last = readings.length - 1;
  place = Math.max(0, Math.min(last, Math.round(choose(last))));
  const box = chart.getBoundingClientRect();
  tip.firstElementChild.textContent = readings[place];
  tip.hidden = false;
  const left = box.left + (box.width * place) / last;
  tip.classList.toggle("flipped", left > innerWidth / 2);
  tip.style.left = `${left + scrollX}px`;
  tip.style.top = `${box.top + scrollY}px`;
  tip.style.height = `${box.height}px`;
}

export function followPointer() {
  document.addEventListener("pointermove", (event) => {
    const chart = event.target.closest?.("[data-readings]");
    tip.hidden = !chart;
    if (!chart) return;
    const box = chart.getBoundingClientRect();
    show(chart, (last) => ((event.clientX - box.left) / box.width) * last);
  });
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || !event.target.matches("[data-readings]")) return;
    event.preventDefault();
    show(event.target, (last) => (tip.hidden ? last : place + step));
  });
  document.addEventListener("focusout", () => (tip.hidden = true));
}
