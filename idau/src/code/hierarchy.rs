//! Which field or methods a name refers to, given inheritance.

use foldhash::{HashMap, HashSet};

use super::{Class, Member, Method, Program};

/// An index of a program's classes. Methods are numbered as [`Program::methods`] lists them.
pub(super) struct Hierarchy<'a> {
    pub(super) methods: Vec<&'a Method>,
    classes: HashMap<&'a str, &'a Class>,
    subtypes: HashMap<&'a str, Vec<&'a str>>,
    numbers: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> Hierarchy<'a> {
    pub(super) fn of(program: &'a Program) -> Self {
        let mut hierarchy = Self {
            methods: program.methods().collect(),
            classes: HashMap::default(),
            subtypes: HashMap::default(),
            numbers: HashMap::default(),
        };
        for class in &program.classes {
            hierarchy.classes.entry(&class.name).or_insert(class);
            for supertype in &class.supertypes {
                hierarchy.subtypes.entry(supertype).or_default().push(&class.name);
            }
        }
        for (number, method) in program.methods().enumerate() {
            let Member { owner, name } = method.name();
            hierarchy.numbers.entry((owner, name)).or_insert(number);
        }
        hierarchy
    }

    /// The field's name under the class that declares it or, if none here does, as it is.
    pub(super) fn field(&self, field: &'a Member) -> String {
        let declares = |class: &&str| {
            self.classes.get(class).is_some_and(|c| c.fields.iter().any(|f| **f == *field.name))
        };
        let owner = self.ancestors(&field.owner).find(declares).unwrap_or(&field.owner);
        format!("{owner}.{}", field.name)
    }

    /// The method of this name that a class declares or inherits.
    pub(super) fn method(&self, class: &'a str, name: &str) -> Option<usize> {
        self.ancestors(class).find_map(|class| self.numbers.get(&(class, name)).copied())
    }

    /// The methods that a call may run. A call through a type from outside the program, such as
    /// `Object.toString`, has none: following it would join every class to every other.
    pub(super) fn targets(&self, callee: &'a Member, dynamic: bool) -> Vec<usize> {
        let follows_overrides = dynamic && self.classes.contains_key(&*callee.owner);
        let subtypes = |class| {
            self.subtypes.get(class).filter(|_| follows_overrides).into_iter().flatten().copied()
        };
        let receivers = depth_first(&callee.owner, subtypes);
        let mut targets: Vec<_> =
            receivers.filter_map(|class| self.method(class, &callee.name)).collect();
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    fn ancestors(&self, class: &'a str) -> impl Iterator<Item = &'a str> {
        depth_first(class, |class| {
            let class = self.classes.get(class).copied();
            class.into_iter().flat_map(|class| &class.supertypes).map(String::as_str)
        })
    }
}

/// Visits each class once, so it ends even where damaged classes inherit in a circle.
fn depth_first<'a, I: DoubleEndedIterator<Item = &'a str>>(
    start: &'a str,
    related: impl Fn(&'a str) -> I,
) -> impl Iterator<Item = &'a str> {
    let (mut pending, mut seen) = (vec![start], HashSet::default());
    std::iter::from_fn(move || {
        let class = std::iter::from_fn(|| pending.pop()).find(|&class| seen.insert(class))?;
        pending.extend(related(class).rev());
        Some(class)
    })
}
