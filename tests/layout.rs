//! No file of the crates at the heart of a check is in a cycle of imports, beyond a parent and its children.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type ModulePath = Vec<String>;
type Imports = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// The code of each module, without its comments and its tests.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<ModulePath, String>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let own = if name == "mod" || name == "lib" { parent.into() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            read_modules(&path, &own, modules);
        } else if path.extension().is_some_and(|kind| kind == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.lines().take_while(|&line| line != "#[cfg(test)]");
            modules.insert(own, code.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"));
        }
    }
}

/// The paths of a use tree at the start of `code`, and the code after it.
fn use_tree(code: &str, mut prefix: ModulePath) -> (Vec<ModulePath>, &str) {
    let code = code.trim_start();
    if let Some(mut rest) = code.strip_prefix('{') {
        let mut paths = Vec::new();
        while !rest.trim_start().starts_with('}') {
            let (own, after) = use_tree(rest, prefix.clone());
            paths.extend(own);
            rest = after[after.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return (paths, &rest.trim_start()[1..]);
    }
    let (name, rest) = code.split_at(code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len()));
    match name {
        "crate" => prefix.clear(),
        "super" => drop(prefix.pop()),
        _ => prefix.push(name.into()),
    }
    rest.strip_prefix("::").map_or((vec![prefix.clone()], rest), |rest| use_tree(rest, prefix))
}

fn imports(modules: &BTreeMap<ModulePath, String>) -> Imports {
    // What a module has from its parent by a `pub use` of a sibling counts as the sibling's.
    let defining = |mut path: ModulePath| {
        let mut item = String::new();
        while !modules.contains_key(&path) {
            item = path.pop().unwrap();
        }
        let exports = modules[&path].split(';').filter(|line| line.trim().starts_with("pub"));
        let exported =
            exports.filter_map(|line| line.split_once("use ")).flat_map(|line| use_tree(line.1, path.clone()).0);
        let sources =
            exported.filter(|source| source.last() == Some(&item)).map(|source| source[..source.len() - 1].to_vec());
        sources.into_iter().find(|source| modules.contains_key(source)).unwrap_or(path.clone())
    };
    let mut imports = Imports::new();
    for (own, code) in modules {
        let starts = code.match_indices("crate::").chain(code.match_indices("super::"));
        let paths = starts
            .filter(|(at, _)| !code[..*at].ends_with("::"))
            .flat_map(|(at, _)| use_tree(&code[at..], own.clone()).0);
        let is_kin = |other: &ModulePath| other.starts_with(own) || own.starts_with(other);
        imports.insert(own.clone(), paths.map(defining).filter(|other| !is_kin(other)).collect());
    }
    imports
}

/// The modules that are in a cycle, or import one that is.
fn entangled(mut imports: Imports) -> Vec<String> {
    while let Some(leaf) = imports.keys().find(|own| imports[*own].iter().all(|other| !imports.contains_key(other))) {
        imports.remove(&leaf.clone());
    }
    imports.keys().map(|path| path.join("::")).collect()
}

#[test]
fn imports_form_no_cycle() {
    for name in ["check", "diagnose", "lowering"] {
        let mut modules = BTreeMap::new();
        read_modules(&Path::new(name).join("src"), &[], &mut modules);
        assert!(modules.len() > 10);
        assert_eq!(entangled(imports(&modules)), [""; 0], "in {name}");
    }
}

#[test]
fn a_cycle_is_seen_also_through_the_parents_exports() {
    let files = [("", "pub use b::{B, Other};"), ("a", "use crate::{B, c::C};"), ("b", "super::a::f()"), ("c", "")];
    let modules = files.map(|(name, code)| (name.split_terminator("::").map(Into::into).collect(), code.into()));
    assert_eq!(entangled(imports(&modules.into())), ["a", "b"]);
}
