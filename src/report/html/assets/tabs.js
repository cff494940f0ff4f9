function selectTab(selectedTab) {
  const bar = selectedTab.parentElement;
  for (const [index, tab] of [...bar.children].entries()) {
    tab.ariaSelected = tab === selectedTab;
    bar.nextElementSibling.children[index]?.toggleAttribute("hidden", tab !== selectedTab);
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[role=tab]")) selectTab(target);
});
