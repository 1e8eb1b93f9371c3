//! Reads the sources, and checks that imports point one way at every level of the module tree.
//!
//! A parent declares its children, so it counts as importing them, and a child may not import from
//! it. Modules with the same parent may not form a cycle, whichever of their files hold the
//! imports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The core's top-level modules. Each may import only from the rows below its own.
const LAYERS: &[&[&str]] = &[
    &["probe"],
    &["plaplace", "sources"],
    &[
        "assignment",
        "diffusion",
        "eikonal",
        "fingerprint",
        "forest",
        "game",
        "layout",
        "linear",
        "neighbors",
        "product",
    ],
    &["chebyshev", "graph"],
    &["runtime"],
    &["error"],
];

/// A module's path from the root of its crate.
type Module = Vec<String>;
type Sources = BTreeMap<Module, String>;

fn read(folder: &Path, parent: &[String], sources: &mut Sources) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        module.extend((name != "mod" && name != "lib").then(|| name.to_owned()));
        if path.is_dir() {
            read(&path, &module, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
}

fn read_crate(folder: &str) -> Sources {
    let (root, mut sources) = (Path::new(env!("CARGO_MANIFEST_DIR")), Sources::new());
    read(&root.join(folder), &[], &mut sources);
    sources
}

/// The words and the punctuation of a file, without its comments.
fn tokens(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for line in source.lines() {
        let mut rest = line.split("//").next().unwrap().trim_start();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_');
            let length = word.unwrap_or(rest.len()).max(first.len_utf8());
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

/// Consumes a path such as `a::{b, c::d}`, and adds each of its full paths to `found`.
fn expand(tokens: &mut &[&str], mut path: Module, found: &mut Vec<Module>) {
    while let [":", ":", segment, rest @ ..] = *tokens {
        *tokens = rest;
        match *segment {
            "{" => return expand_group(tokens, &path, found),
            "super" => drop(path.pop()),
            name => path.push(name.to_owned()),
        }
    }
    found.push(path);
}

fn expand_group(tokens: &mut &[&str], prefix: &[String], found: &mut Vec<Module>) {
    let mut starts_path = true;
    while let Some(&token) = tokens.split_off_first().filter(|&&token| token != "}") {
        if starts_path {
            expand(tokens, [prefix, &[token.to_owned()]].concat(), found);
        }
        starts_path = token == ",";
    }
}

/// The modules that a file names through `crate::` or `super::`, in an import or in its code.
fn imports(module: &Module, sources: &Sources) -> Vec<Module> {
    let (tokens, mut found) = (tokens(&sources[module]), Vec::new());
    let mut rest = &tokens[..];
    while let Some(&token) = rest.split_off_first() {
        match (token, rest) {
            // `pub(in crate::module)` sets a visibility, and imports nothing.
            ("(", ["in", _, ..]) => rest = &rest[2..],
            ("crate", [":", ":", ..]) => expand(&mut rest, Vec::new(), &mut found),
            ("super", [":", ":", ..]) => {
                expand(&mut rest, module[..module.len() - 1].to_vec(), &mut found);
            }
            _ => {}
        }
    }
    for path in &mut found {
        while !sources.contains_key(path) && path.pop().is_some() {}
    }
    found
}

fn violations(sources: &Sources, layers: &[&[&str]]) -> BTreeSet<String> {
    let name = |module: &[String]| [&["crate".to_owned()], module].concat().join("::");
    let layer = |module: &Module| layers.iter().position(|row| row.contains(&&*module[0]));
    let (mut violations, mut edges) = (BTreeSet::new(), BTreeSet::new());
    for from in sources.keys() {
        if !layers.is_empty() && from.len() == 1 && layer(from).is_none() {
            violations.insert(format!("{} is in no layer", name(from)));
        }
        // A module may use itself and its descendants freely.
        for to in imports(from, sources)
            .iter()
            .filter(|to| !to.starts_with(from))
        {
            let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
            let layered = shared == 0 && !layers.is_empty();
            if shared == to.len() || layered && layer(from) >= layer(to) {
                violations.insert(format!("{} may not import {}", name(from), name(to)));
            } else {
                edges.insert((name(&from[..=shared]), name(&to[..=shared])));
            }
        }
    }
    // An edge on a cycle has another edge before it and one after it. Drop all the others.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|edge| edge.1 == *from) && before.iter().any(|edge| edge.0 == *to)
        });
        if edges.len() == before.len() {
            break;
        }
    }
    violations.extend(
        edges
            .iter()
            .map(|(from, to)| format!("cycle: {from} -> {to}")),
    );
    violations
}

#[test]
fn imports_point_one_way() {
    for (folder, layers) in [("src", LAYERS), ("../bindings/src", &[])] {
        let found = violations(&read_crate(folder), layers);
        assert!(found.is_empty(), "in {folder}: {found:#?}");
    }
}

#[test]
fn each_kind_of_violation_is_found() {
    let sources = [
        ("", "mod high; mod low; mod stray;"),
        (
            "high",
            "use crate::low::a::A; // crate::high::x is a comment",
        ),
        ("high/x", "use super::Parent; pub(in crate::high) struct X;"),
        ("high/y", "pub(in crate::high) struct Y;"),
        ("low", "pub use self::a::A;"),
        ("low/a", "use super::{c::C, b::{inner::B as D, E}};"),
        ("low/b", "mod inner;"),
        ("low/b/inner", "use super::super::a::A;"),
        ("low/c", "fn f() { crate::high::g() }"),
        ("stray", ""),
    ];
    let module = |path: &str| path.split_terminator('/').map(String::from).collect();
    let sources = sources.map(|(path, text)| (module(path), text.to_owned()));
    assert_eq!(
        Vec::from_iter(violations(&sources.into(), &[&["high"], &["low"]])),
        [
            "crate::high::x may not import crate::high",
            "crate::low::c may not import crate::high",
            "crate::stray is in no layer",
            "cycle: crate::low::a -> crate::low::b",
            "cycle: crate::low::b -> crate::low::a",
        ]
    );
}
