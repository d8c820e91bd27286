// The page can be read, and everything on it saved, without this script.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

const hasSidebar = matchMedia("(min-width: 64rem)");
(hasSidebar.onchange = () => (document.getElementById("contents").open = hasSidebar.matches))();

for (const picker of all(".picker")) {
  const sentences = JSON.parse(picker.dataset.sentences);
  const [one, other] = all("select", picker);
  picker.onchange = () => (picker.querySelector("output").value = sentences[one.selectedIndex][other.selectedIndex]);
}

for (const box of all(".copy")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.onclick = async () => {
    getSelection().selectAllChildren(box.firstChild);
    await navigator.clipboard.writeText(box.firstChild.textContent);
    button.textContent = "Copied";
  };
  box.append(button);
}

const overflows = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    const scrolls = target.scrollWidth > target.clientWidth + 1;
    target.tabIndex = scrolls ? 0 : -1;
    target.previousElementSibling.hidden = !scrolls;
  }
});
for (const box of all("div.scroll")) {
  box.insertAdjacentHTML("beforebegin", '<p class="hint" hidden>Scroll sideways for the rest →</p>');
  overflows.observe(box);
}

function unfold(hash) {
  let fold = document.getElementById(decodeURIComponent(hash.slice(1)))?.closest("details");
  for (; fold; fold = fold.parentElement.closest("details")) fold.open = true;
}
for (const link of all('a[href^="#"]')) link.onclick = () => unfold(link.hash);
unfold(location.hash);

onbeforeprint = () => {
  const closed = all("main details:not([open])");
  for (const fold of closed) fold.open = true;
  onafterprint = () => closed.forEach((fold) => (fold.open = false));
};

for (const card of all("header .card")) {
  const button = Object.assign(document.createElement("button"), { textContent: "Print this answer alone" });
  button.onclick = () => {
    document.body.classList.add("answer-only");
    addEventListener("afterprint", () => document.body.classList.remove("answer-only"), { once: true });
    print();
  };
  card.append(button);
}
