//! Each program in `corpus/` gets the verdict that its header gives for MLIR 22, and each in `reports/found/` its own.

mod common;
use common::{files_in, floats, header, plumb, plumb_on};

#[test]
fn each_case_gets_the_verdict_in_its_header() {
    for path in ["faults", "clean", "undefined"].into_iter().flat_map(|folder| files_in(format!("corpus/{folder}"))) {
        let text = std::fs::read_to_string(&path).unwrap();
        let answer = plumb_on(&text, &["check", "--json", "a.mlir"]);
        let (line, context) = (answer.json(), format!("{}: {}", path.display(), answer.stdout));
        let is_affected =
            header(&text, "affected").is_some_and(|versions| versions.split(' ').any(|version| version == "22"));
        let (verdicts, code) = match header(&text, "undefined") {
            Some(_) => (&["undefined"][..], 3),
            None if is_affected => (&["wrong-result", "new-ub"][..], 1),
            None => (&["agree"][..], 0),
        };
        assert!(verdicts.contains(&line["verdict"].as_str().unwrap()) && answer.code == code, "{context}");
        if code == 3 {
            let named = line["message"].as_str().unwrap().rsplit_once("line ").unwrap().1;
            let number: usize = named.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
            let op = line["message"].as_str().unwrap().rsplit('`').nth(1).unwrap();
            assert!(text.lines().nth(number - 1).unwrap().contains(op), "{context}");
        }
        if let Some(expected) = header(&text, "expect") {
            let printed: Vec<f64> =
                line["expected"].as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect();
            assert_eq!(printed, floats(expected), "{context}");
        }
        if is_affected {
            let (pass, blame) = (line["pass"].as_str().unwrap(), header(&text, "blame").unwrap_or_default());
            assert!(
                header(&text, "passes").unwrap().contains(pass) && (blame.is_empty() || blame.starts_with(pass)),
                "{context}"
            );
            assert!(
                header(&text, "source").unwrap().starts_with(line["known"].as_str().unwrap_or("none")),
                "{context}"
            );
            blame.split(' ').skip(1).for_each(|pattern| assert_eq!(line["pattern"], pattern, "{context}"));
        }
    }
}

#[test]
fn each_fault_of_the_hunt_is_listed_and_still_shows() {
    let table = std::fs::read_to_string("docs/found.md").unwrap();
    let lines = plumb(".".as_ref(), &["triage", "--json", "reports/found"]).lines();
    assert_eq!([lines.len(); 2], [files_in("reports/found").len(), table.matches("](../reports/found/").count()]);
    let causes: std::collections::BTreeSet<_> = lines.iter().map(|line| line["cause"].as_str()).collect();
    assert_eq!(causes.len(), lines.len(), "each has a cause of its own");
    for line in lines {
        let link = format!("/found/{})", line["id"].as_str().unwrap());
        let row = table.lines().find(|row| row.contains(&link)).unwrap_or_else(|| panic!("no row for {line}"));
        let shows_on_22 = row.split(" | ").nth(2).unwrap().contains("22");
        // What another build miscompiles may crash this one.
        let shows = line["fixed"] == false && line["verdict"] != "compiler-crash";
        assert!(shows == shows_on_22 && line["known"].is_string(), "{line}");
    }
}
