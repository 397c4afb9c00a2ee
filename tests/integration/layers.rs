//! House rules: modules depend one way, down the table in the architecture page, and no limit is left unused.

use std::path::Path;

use regex::Regex;

use crate::support::project_file;

#[test]
fn a_module_uses_only_those_below_it() {
    let page = std::fs::read_to_string(project_file("docs/architecture.md")).unwrap();
    let cells = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next());
    let layers: Vec<&str> =
        cells.flat_map(|cell| cell.split(['`', ',', ' '])).filter(|name| !name.is_empty()).collect();
    assert!(layers.len() > 10, "{layers:?}");
    let paths = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();
    for (index, module) in layers.iter().enumerate() {
        let source = source_of(&project_file("src").join(module));
        for found in paths.captures_iter(&source) {
            let used = found.get(1).or(found.get(2)).unwrap().as_str().split([',', ' ', '\n', ':']);
            let above: Vec<_> = used.filter(|name| layers[..index].contains(name)).collect();
            assert!(above.is_empty(), "{module} uses {above:?}");
        }
    }
}

fn source_of(module: &Path) -> String {
    match module.read_dir() {
        Ok(entries) => entries.map(|entry| source_of(&entry.unwrap().path())).collect(),
        Err(_) if module.extension().is_none() => std::fs::read_to_string(module.with_extension("rs")).unwrap(),
        Err(_) => std::fs::read_to_string(module).unwrap(),
    }
}

/// They are public for the tests, so the compiler cannot tell.
#[test]
fn every_limit_is_used() {
    let source = source_of(&project_file("src"));
    let names = Regex::new(r"pub const (\w+)").unwrap();
    let limits = source_of(&project_file("src/limits.rs"));
    let declared = names.captures_iter(&limits).map(|found| found.get(1).unwrap().as_str());
    let words = Regex::new(r"[A-Z][A-Z0-9_]+").unwrap();
    let words: Vec<&str> = words.find_iter(&source).map(|word| word.as_str()).collect();
    let unused: Vec<_> = declared.filter(|name| words.iter().filter(|word| *word == name).count() < 2).collect();
    assert!(unused.is_empty(), "{unused:?}");
}
