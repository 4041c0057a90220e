//! Files of any of the supported kinds.

use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use super::sql::is_mapper;
use super::{CrudSource, OpenApi, SourceError, Sql, Table, TableConfig, Template};
use crate::Matrix;

/// The sources in some files, each read according to what it holds.
///
/// A folder stands for the SQL files and MyBatis mappers below it. What a template refers to is
/// opened by its path relative to the template.
///
/// ```no_run
/// use idau::CrudSource;
/// use idau::source::{Files, TableConfig};
///
/// let matrix = Files::open(["openapi.yaml", "corrections.csv"], &TableConfig::default())?.matrix()?;
/// # Ok::<(), idau::SourceError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Files {
    documents: Vec<OpenApi>,
    templates: Vec<Template>,
    sql: Sql,
    tables: Vec<Table>,
}

impl Files {
    /// Reads files and folders. `config` applies to the tables among them.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        config: &TableConfig,
    ) -> Result<Self, SourceError> {
        let mut files = Self::default();
        for path in paths {
            match path.as_ref() {
                folder if folder.is_dir() => files.add_folder(folder)?,
                file => files.add(file, config)?,
            }
        }
        Ok(files)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), SourceError> {
        let mut found = false;
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry.map_err(|error| failure(folder, error))?.into_path();
            if path.is_file() && ["sql", "xml"].contains(&extension(&path).as_str()) {
                let bytes = fs::read(&path).map_err(|error| failure(&path, error))?;
                if extension(&path) == "sql" || is_mapper(&regkit_table::decode(&bytes)) {
                    self.sql.add(&path.to_string_lossy(), &bytes[..])?;
                    found = true;
                }
            }
        }
        if found {
            Ok(())
        } else {
            Err(failure(folder, "no SQL file or MyBatis mapper is in this folder"))
        }
    }

    fn add(&mut self, path: &Path, config: &TableConfig) -> Result<(), SourceError> {
        let (name, extension) = (path.to_string_lossy(), extension(path));
        let bytes = fs::read(path).map_err(|error| failure(path, error))?;
        if ["sql", "xml"].contains(&extension.as_str()) {
            return self.sql.add(&name, &bytes[..]);
        }
        let is_tree = ["json", "yaml", "yml", "template"].contains(&extension.as_str());
        let is_table =
            ["csv", "tsv", "md"].contains(&extension.as_str()) || regkit_table::is_workbook(&bytes);
        match (!is_table).then(|| regkit_openapi::parse_tree(&bytes)) {
            Some(Ok(tree)) if tree.get("Resources").is_some() => {
                let folder = path.parent().unwrap_or(path);
                self.templates
                    .push(Template::from_tree(&name, tree, &|file| read_beside(folder, file))?);
            }
            Some(Ok(tree)) if tree.get("paths").is_some() => {
                self.documents.push(OpenApi::from_tree(&name, tree)?)
            }
            Some(Ok(_)) if is_tree => {
                return Err(failure(
                    path,
                    "it has neither OpenAPI's `paths` nor CloudFormation's `Resources`",
                ));
            }
            Some(Err(error)) if is_tree => return Err(failure(path, error)),
            _ => self.tables.push(Table::read(&name, &bytes[..])?.with_config(config.clone())),
        }
        Ok(())
    }
}

impl CrudSource for Files {
    fn fill(&self, matrix: &mut Matrix) -> Result<(), SourceError> {
        self.documents.iter().try_for_each(|document| document.fill(matrix))?;
        self.templates.iter().try_for_each(|template| template.fill(matrix))?;
        self.sql.fill(matrix)?;
        // Last, so that their spellings give way to the names that the others found.
        self.tables.iter().try_for_each(|table| table.fill(matrix))
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn failure(path: &Path, problem: impl ToString) -> SourceError {
    SourceError::in_input(&path.to_string_lossy(), problem)
}

/// Reads only a regular file, and only by a relative path.
fn read_beside(folder: &Path, file: &str) -> io::Result<Vec<u8>> {
    let path = folder.join(file);
    if Path::new(file).is_relative() && path.is_file() {
        fs::read(path)
    } else {
        Err(io::ErrorKind::NotFound.into())
    }
}
