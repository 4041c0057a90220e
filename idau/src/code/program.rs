//! The classes that are analysed together.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Method, TooComplex};
use crate::Rule;

/// A class or, in a language without classes, a module.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Class {
    /// What its members give as their owner.
    pub name: String,
    /// What it inherits from directly, in the order in which members are looked up.
    pub supertypes: Vec<String>,
    /// The names of the fields that it declares.
    pub fields: Vec<String>,
    /// The methods that have code.
    pub methods: Vec<Method>,
}

/// Classes among which calls are followed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Program {
    /// Where two have one name, calls lead to the earlier.
    pub classes: Vec<Class>,
}

/// The size of a program, and of the testing that its methods call for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Classes.
    pub classes: usize,
    /// Methods with code.
    pub methods: usize,
    /// Three-address statements.
    pub statements: usize,
    /// The sum of [`Method::store_to_load_pairs`].
    pub local_pairs: usize,
    /// The number of [`Method::cases`].
    pub cases: usize,
    /// The number of [`Method::flagged_edges`].
    pub flagged_edges: usize,
    /// Methods that add no pairs or cases, because they are [`TooComplex`].
    pub too_complex: Vec<String>,
}

impl Program {
    /// Every method, class by class.
    pub fn methods(&self) -> impl Iterator<Item = &Method> {
        self.classes.iter().flat_map(|class| &class.methods)
    }

    /// The methods that a name may mean. Packages can be left out, and the signature can be left
    /// out or cut short: `Cart.add`, `Cart.add(Item,` or `shop.Cart.add(shop.Item,int)`.
    pub fn find(&self, name: &str) -> Vec<&Method> {
        let wanted = name.replace(", ", ",");
        let (path, signature) = wanted.split_at(wanted.find('(').unwrap_or(wanted.len()));
        let suffix = format!(".{path}");
        let fits = |method: &&Method| {
            let (member, bare) = (method.name(), method.name().bare_name());
            let own = &member.name[bare.len()..];
            (own.starts_with(signature) || without_packages(own).starts_with(signature))
                && format!(".{}.{bare}", member.owner).ends_with(&suffix)
        };
        let (exact, near): (Vec<_>, Vec<_>) =
            self.methods().filter(fits).partition(|method| method.name().to_string() == wanted);
        if exact.is_empty() { near } else { exact }
    }

    /// Finds the pairs within every method, in parallel, and counts them.
    pub fn counts(&self, rule: Rule) -> Counts {
        let methods: Vec<_> = self.methods().collect();
        let count =
            |method: &&Method| (method.flagged_edges(rule).count(), method.count_pairs(rule));
        let found: Vec<_> = methods.par_iter().map(count).collect();
        let mut counts =
            Counts { classes: self.classes.len(), methods: methods.len(), ..Counts::default() };
        for (method, (flagged_edges, pairs)) in methods.iter().zip(found) {
            counts.statements += method.statements().len();
            counts.flagged_edges += flagged_edges;
            match pairs {
                Ok((local_pairs, cases)) => {
                    counts.local_pairs += local_pairs;
                    counts.cases += cases;
                }
                Err(TooComplex(name)) => counts.too_complex.push(name.to_string()),
            }
        }
        counts
    }
}

/// `(shop.Item,int)` as `(Item,int)`.
fn without_packages(signature: &str) -> String {
    let types = signature.split_inclusive(['(', ',', ':']);
    types.map(|name| name.rsplit_once('.').map_or(name, |(_, simple)| simple)).collect()
}
