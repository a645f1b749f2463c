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
