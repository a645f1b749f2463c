for (const button of document.querySelectorAll(".actions button")) {
  button.addEventListener("click", async () => {
    const draft = button.nextElementSibling;
    try {
      await navigator.clipboard.writeText(draft.value);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no such clipboard.
      draft.hidden = false;
      draft.select();
      button.textContent = document.execCommand("copy") ? "Copied" : "Copy it from here";
    }
  });
}

const openTarget = () => document.querySelector("details:target")?.setAttribute("open", "");
addEventListener("hashchange", openTarget);
openTarget();

const [search, verdict, pass, shown] = ["search", "verdict", "pass", "shown"].map((id) => document.getElementById(id));
const causes = [...document.querySelectorAll(".cause")];

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const cause of causes) {
    const heading = cause.querySelector("h3").textContent + cause.querySelector(".about").textContent;
    const findings = [...cause.querySelectorAll(".finding")];
    for (const finding of findings) {
      const own = finding.dataset;
      const parts = [...finding.querySelectorAll("summary, p:not(.actions), pre")].map((part) => part.textContent);
      const text = [heading, finding.id, ...parts].join(" ").toLowerCase();
      const hasTheVerdict = verdict.value === "silent" ? "silent" in own : ["", own.verdict].includes(verdict.value);
      finding.hidden = !(hasTheVerdict && ["", own.pass].includes(pass.value) && words.every((word) => text.includes(word)));
    }
    cause.hidden = findings.every((finding) => finding.hidden);
  }
  for (const section of document.querySelectorAll(".causes:has(.cause)")) {
    section.hidden = !section.querySelector(".cause:not([hidden])");
  }
  shown.value = `${causes.filter((cause) => !cause.hidden).length} of ${causes.length} causes`;
}

const filters = document.getElementById("filters");
filters.addEventListener("input", filter);
filters.hidden = causes.length === 0;
filter();
