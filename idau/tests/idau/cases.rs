use idau::{Change, Matrix, Rule};

#[test]
fn an_unknown_task_suggests_near_names() {
    let matrix = Matrix::from_rows([("deploy", "war", "C"), ("list", "war", "R")]).unwrap();
    let error = matrix.impact(&Change::tasks(["depoly"]), Rule::PUBLISHED).unwrap_err();
    assert_eq!(error.to_string(), r#"the matrix has no task "depoly"; did you mean "deploy"?"#);
}
