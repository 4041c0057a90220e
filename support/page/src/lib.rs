//! The parts of a single-file HTML report. Text that you pass in stays text.
//!
//! ```
//! use regkit_page::{Edge, Graph, Node, Tone};
//!
//! let mut graph = Graph::default();
//! let login = graph.add(Node::new("log in"));
//! let pay = graph.add(Node { tone: Tone::Pink, ..Node::new("pay") });
//! graph.edges.push(Edge { dashed: true, ..Edge::new(login, pay) });
//! assert!(graph.dot().contains("n0 -> n1"));
//! ```

#[cfg(feature = "html")]
mod chart;
#[cfg(feature = "html")]
mod drawing;
mod graph;
#[cfg(feature = "html")]
mod page;
#[cfg(feature = "html")]
mod table;
mod words;

#[cfg(feature = "html")]
pub use chart::{LineChart, Series};
pub use graph::{Edge, Graph, Node, Tone};
#[cfg(feature = "html")]
pub use page::{Html, Page};
#[cfg(feature = "html")]
pub use table::Table;
pub use words::{code_span, counted, one_line};
