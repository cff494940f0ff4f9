const [search, group, statusFilter, code, shown] = ["search", "group", "status", "code", "shown"].map(
  (id) => document.getElementById(id),
);
const records = [...document.querySelectorAll(".record")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

function filterRecords() {
  const query = search.value.toLowerCase();
  for (const { element, text } of records) {
    element.hidden = !(
      text.includes(query) &&
      (!group?.value || element.dataset.group === group.value) &&
      (!statusFilter.value || element.dataset.status === statusFilter.value) &&
      (!code.value || element.dataset.codes.split(" ").includes(code.value))
    );
  }
  shown.value = `${records.filter(({ element }) => !element.hidden).length} of ${records.length} shown`;
}

/** Makes the charts of errors and warnings count the selected group. Their scale does not change. */
function updateCharts() {
  const option = group?.value ? group.selectedOptions[0] : null;
  const counts = option && JSON.parse(option.dataset.codeCounts);
  for (const row of document.querySelectorAll(".chart tr")) {
    const count = counts ? (counts[row.dataset.code] ?? 0) : row.dataset.count;
    row.querySelector(".count").textContent = count;
    row.querySelector(".bar").style.setProperty("--count", count);
  }
  for (const scope of document.querySelectorAll(".scope")) {
    scope.textContent = option ? ` of ${option.text}` : "";
  }
}

function applyFilters() {
  filterRecords();
  updateCharts();
  for (const button of document.querySelectorAll("[data-filter]")) {
    button.ariaPressed = document.getElementById(button.dataset.filter).value === button.value;
  }
}

function toggleFilter(button) {
  const select = document.getElementById(button.dataset.filter);
  select.value = select.value === button.value ? "" : button.value;
  applyFilters();
}

function scrollToFirstError(record) {
  for (const response of record.querySelectorAll(".response")) {
    const mark = response.querySelector("mark.error") ?? response.querySelector("mark");
    response.scrollTop = (mark?.offsetTop ?? 0) - 120;
  }
}

document.forms[0].addEventListener("input", applyFilters);
document.forms[0].addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-filter]")) toggleFilter(target);
});
for (const { element } of records) {
  element.addEventListener("toggle", () => scrollToFirstError(element));
}
if (records.length) records[0].element.open = true;
applyFilters();
