use depsched::resolve::{Descriptor, Environment, Index, ResolveError, resolve};
use depsched::{Graph, Kind, Requirement};
use proptest::prelude::*;

const NAMES: usize = 4;
const VERSIONS: usize = 3;

/// For each name and version, what it needs: a name, and a bit for each version that will do.
type Needs = [[Vec<(usize, u8)>; VERSIONS]; NAMES];

fn pattern(bits: u8) -> Requirement {
    let versions: String =
        (0..VERSIONS).filter(|v| bits >> v & 1 == 1).map(|v| v.to_string()).collect();
    format!("/[9{versions}]/").parse().unwrap()
}

fn index_of(needs: &Needs) -> Index {
    let mut index = Index::default();
    for (name, versions) in needs.iter().enumerate() {
        for (version, needs) in versions.iter().enumerate() {
            let bare = Descriptor::new(name.to_string(), version.to_string(), "file");
            let kinds = needs.iter().zip([Kind::Link, Kind::Build]);
            let add = |it: Descriptor, (&(on, bits), kind): (&(usize, u8), _)| {
                it.needing(on.to_string(), kind, pattern(bits))
            };
            index.add(kinds.fold(bare, add)).unwrap();
        }
    }
    index
}

/// A choice gives each name a version, or `VERSIONS` to leave it out.
fn suits(needs: &Needs, choice: [usize; NAMES]) -> bool {
    let mut demands = (0..NAMES).filter_map(|name| needs[name].get(choice[name])).flatten();
    choice[0] < VERSIONS && demands.all(|&(on, bits)| bits >> choice[on] & 1 == 1)
}

fn is_solvable(needs: &Needs) -> bool {
    (0..256).any(|code| suits(needs, std::array::from_fn(|name| code >> (2 * name) & 3)))
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn the_resolver_agrees_with_brute_force(
        needs in prop::array::uniform4(prop::array::uniform3(prop::collection::vec((0..NAMES, 0..8u8), 1..3)))
    ) {
        match resolve(&index_of(&needs), [("0", Requirement::any())], &Environment::new()) {
            Ok(graph) => {
                let version = |name: usize| graph.component(&name.to_string())?.version.as_ref()?.as_str().parse().ok();
                prop_assert!(suits(&needs, std::array::from_fn(|name| version(name).unwrap_or(VERSIONS))));
            }
            Err(ResolveError::Conflict(conflict)) => {
                // The demands that it names are enough to make the problem unsolvable.
                let mut named = needs.clone();
                for (name, version) in (0..NAMES).flat_map(|name| (0..VERSIONS).map(move |v| (name, v))) {
                    let by = Some((name.to_string(), version.to_string().into()));
                    named[name][version].retain(|(on, _)| conflict.demands.iter().any(|it| it.by == by && it.needs == on.to_string()));
                }
                prop_assert!(!is_solvable(&named));
            }
            Err(other) => panic!("{other}"),
        }
    }
}

fn index(descriptors: &[(&str, &str)]) -> Index {
    let mut index = Index::default();
    for (component, rest) in descriptors {
        let (name, version) = component.split_once(' ').unwrap();
        let text = format!("name = '{name}'\nversion = '{version}'\n{rest}");
        index.add(Descriptor::from_toml(&text, format!("{name}/{version}.toml")).unwrap()).unwrap();
    }
    index
}

fn diamond(d_needs: &str) -> Index {
    index(&[
        ("a 1", "dependencies = { b = '*', d = '*' }"),
        ("b 1", r"dependencies.c = '/1\.[12]/'"),
        ("d 1", &format!("run_dependencies.c = '{d_needs}'")),
        ("c 1.1", ""),
        ("c 1.2", ""),
        ("c 2.0", ""),
        ("c develop", ""),
    ])
}

fn versions(graph: &Graph) -> String {
    graph.components().iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_shared_dependency_suits_both_or_the_conflict_says_who_asked_for_what() {
    let solve = |name, d_needs| {
        resolve(&diamond(d_needs), [(name, Requirement::any())], &Environment::new())
    };
    assert_eq!(versions(&solve("a", ">=1").unwrap()), "a 1, b 1, c 1.2, d 1");
    assert_eq!(versions(&solve("c", "*").unwrap()), "c 2.0");
    let message = solve("a", ">=2").unwrap_err().to_string();
    for line in [
        r"b 1 needs c /1\.[12]/ (b/1.toml)",
        "d 1 needs c >=2 (d/1.toml)",
        "c exists as 1.1, 1.2, 2.0, develop",
    ] {
        assert!(message.contains(line), "{message}");
    }
}

#[test]
fn a_stack_leaves_out_only_those_who_cannot_take_the_change() {
    let stack = diamond("*").stack(&["c@2.0".into()], &Environment::new()).unwrap();
    assert_eq!(versions(&stack.graph), "c 2.0, d 1");
    assert!(stack.incompatible.iter().map(|it| &it.name).eq(["a", "b"]));
    assert!(diamond(">=2").stack(&["c@2.0".into()], &Environment::new()).is_err());
}

#[test]
fn a_stack_says_when_an_older_dependant_stands_in() {
    let index = index(&[
        ("b 1", "dependencies.c = '*'"),
        ("b 2", "dependencies.c = '1'"),
        ("c 1", ""),
        ("c 2", ""),
    ]);
    let stack = index.stack(&["c@2".into()], &Environment::new()).unwrap();
    assert_eq!(stack.notes(), ["b 2 does not fit the change, so 1 takes its place."]);
}

#[test]
fn requirements_follow_the_environment_in_a_saved_index_too() {
    let when = "dependencies.blas = '1'\n[[when]]\nenvironment.compiler = '/intel.*/'\ndependencies.blas = '2'";
    let index = index(&[("app 1", when), ("blas 1", ""), ("blas 2", "")]);
    let saved = serde_json::to_string(&index).unwrap();
    assert_eq!(serde_json::from_str::<Index>(&saved).unwrap(), index);
    for (compiler, chosen) in [("gcc", "app 1, blas 1"), ("intel-2024", "app 1, blas 2")] {
        let environment = Environment::from([("compiler".into(), compiler.into())]);
        assert_eq!(versions(&index.stack(&[], &environment).unwrap().graph), chosen);
        assert_eq!(index.dependants("blas", &environment).unwrap().len(), 1);
    }
    let newer = serde_json::from_str::<Index>(&saved.replace(r#""version":1"#, r#""version":2"#));
    assert!(newer.unwrap_err().to_string().contains("upgrade"));
}

#[test]
fn mistakes_in_descriptors_are_named() {
    let error =
        Descriptor::from_toml("name = 'a'\nversion = '1'\ndependencies.b = '=>1'", "a.toml")
            .unwrap_err();
    assert!(error.to_string().starts_with("a.toml: TOML parse error at line 3"), "{error}");
    let typo = index(&[("app 1", "dependencies.msh = '*'"), ("mesh 1", "")]);
    let error = typo.stack(&[], &Environment::new()).unwrap_err().to_string();
    assert!(error.contains(r#"no descriptor has the name "msh"; did you mean "mesh"?"#), "{error}");
}

#[test]
fn a_condition_on_an_unknown_property_is_refused_and_an_empty_one_never_holds() {
    let when = "[[when]]\nenvironment.complier = '*'\ndependencies.blas = '*'";
    let index = index(&[("app 1", when), ("blas 1", "")]);
    let mut environment = Environment::from([("compiler".into(), "gcc".into())]);
    let words = r#"app/1.toml: a condition asks about the unknown property "complier"; did you mean "compiler"?"#;
    for error in
        [index.stack(&[], &environment).err(), index.dependants("blas", &environment).err()]
    {
        assert!(error.unwrap().to_string().starts_with(words));
    }
    environment.insert("complier".into(), String::new());
    assert_eq!(index.dependants("blas", &environment).unwrap(), []);
    assert!(index.dependants("bals", &environment).is_err());
}

#[test]
fn a_saved_index_opens_whatever_values_the_stages_had() {
    let index =
        index(&[("app 1", "parameters = { most = inf, day = 2024-01-05, token = 'secret' }")]);
    let saved = serde_json::to_string(&index).unwrap();
    assert!(serde_json::from_str::<Index>(&saved).is_ok() && !saved.contains("secret"));
}
