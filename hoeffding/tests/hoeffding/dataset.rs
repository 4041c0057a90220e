//! CSV and ARFF.

use hoeffding::dataset::{ColumnChoice, Dataset, DatasetError};

const CLEAN: &str = "size,color,class\n1.5,dark red,yes\n,blue,no\n0,dark red,\n1200.25,,yes\n";

fn read(text: &str) -> Result<Dataset, DatasetError> {
    Dataset::read(text.as_bytes(), &ColumnChoice::default())
}

/// As text, since NaN equals nothing.
fn contents(dataset: &Dataset) -> String {
    format!(
        "{:?} {:?} {}",
        dataset.schema(),
        dataset.examples().collect::<Vec<_>>(),
        dataset.unlabelled()
    )
}

#[test]
fn every_spelling_gives_the_clean_files_rows() {
    let clean = read(CLEAN).unwrap();
    let rows: Vec<_> = clean.examples().map(|example| (example.row, example.class)).collect();
    assert_eq!(format!("{rows:?}"), "[([1.5, 0.0], 0), ([NaN, 1.0], 1), ([1200.25, NaN], 0)]");
    let header = "% note\n@RELATION r\n@attribute size REAL\n@attribute 'color' {'dark red', blue}\n\
                  @Attribute class{yes,no}\n\n@data\n";
    for text in [
        "\u{feff}Export;;\r\n\r\nsize;color;class;\r\n1,5;dark red;yes;\r\nNA;blue;no;\r\n0;dark red;?;\r\n1.200,25;;YES.;\r\n",
        &format!(
            "{header}1.5, \"dark red\", yes % why\n?,blue,no\n0,'dark red',?\n1200.25,?,yes\n"
        ),
        "size,color,class\n1.5 kg,dark red,yes\n,blue,no\n0,Dark\u{a0} red,\n\"1,200.25kg\",,y\u{200b}es\n",
        &format!("```csv\n{CLEAN}```"),
        "size,color,class\n$1.5,dark red,yes\n,blue,no\n$0,dark red,\n$ 1200.25,,yes\n",
        &format!("{header}{{0 1.5}}\n{{0 ?, 1 blue, 2 no}}\n{{2 ?}}\n{{0 1200.25, 1 ?}}, {{1}}\n"),
    ] {
        assert_eq!(contents(&read(text).unwrap()), contents(&clean), "{text}");
    }
}

#[test]
fn a_second_file_keeps_the_first_ones_numbers() {
    let first = read(CLEAN).unwrap();
    let second = "Color,Size,class\ngreen,2,no\nblue,3,maybe\n".as_bytes();
    let second = Dataset::read_like(second, &ColumnChoice::default(), first.schema()).unwrap();
    let rows: Vec<_> =
        second.examples().map(|example| (example.row.to_vec(), example.class)).collect();
    assert_eq!(rows, [(vec![2.0, 2.0], 1), (vec![3.0, 1.0], 2)]);
}

#[test]
fn a_second_file_cannot_take_a_feature_for_its_class() {
    let mut choice = ColumnChoice::default();
    choice.class = Some("color".into());
    let first = Dataset::read(CLEAN.as_bytes(), &choice).unwrap();
    let second = Dataset::read_like(CLEAN.as_bytes(), &ColumnChoice::default(), first.schema());
    assert!(matches!(second, Err(DatasetError::ClassIsFeature { .. })));
}

#[test]
fn labels_that_look_alike_are_one_and_codes_stay_codes() {
    let text = "seat,class\n1st,é\n2nd,e\u{301}\n1st,É\n3rd,1\n2nd,1.0\n1st,1.10\n1st,1.1\n";
    let dataset = read(text).unwrap();
    assert_eq!(dataset.schema().class_names(), ["é", "É", "1", "1.10", "1.1"]);
    assert_eq!(dataset.schema().features()[0].categories().unwrap(), ["1st", "2nd", "3rd"]);
}

#[test]
fn columns_can_be_chosen() {
    let mut choice = ColumnChoice::default();
    (choice.class, choice.categorical, choice.ignored) =
        (Some("Color".into()), vec!["size".into()], vec!["class".into()]);
    let dataset = Dataset::read(CLEAN.as_bytes(), &choice).unwrap();
    assert_eq!(dataset.schema().class_names(), ["dark red", "blue"]);
    let [size] = dataset.schema().features() else { panic!("{dataset:?}") };
    assert_eq!(size.categories().unwrap(), ["1.5", "0"]);
}

#[test]
fn a_fault_is_named_with_its_line() {
    let numbers: String = (0..40).map(|number| format!("{number},a\n")).collect();
    for (text, message) in [
        ("", "the file has no rows"),
        (
            &(0..60).fold("a,price".into(), |text: String, n| format!("{text}\n1,{n}")),
            "column \"price\" differs",
        ),
        ("a,b,class\n1,2,x\n1,2,x\n1,2\n", "line 4: the row has 2 cells"),
        ("0.5,0.1,x\n0.2,0.3,y\n", "line 1: the first row holds numbers"),
        ("a,class\ninf,x\n", "line 2, column \"a\": \"inf\" is beyond"),
        (&format!("a,class\n{numbers}4O,a\n"), "line 42, column \"a\": \"4O\" is not a number"),
        ("a,class\n1.5 kg,x\n300 g,y\n", "line 3, column \"a\": \"300 g\" is not in kg"),
        ("a,class\n0.5,x\n0.25,y\n7%,y\n", "line 4, column \"a\": \"7%\" is not a number"),
        ("a,class\n0.5,x\n0.25,y\nlost,y\n", "line 4, column \"a\": \"lost\" is not a number"),
        ("a,a,class\n1,2,x\n", "two columns are named \"a\""),
        ("@attribute a real\n@attribute c {x}\n@data\n1,x,{-1}\n", "line 4: the weight"),
        ("@relation r\n@attribute a relational\n", "line 2: the type must be"),
        ("@attribute a real\n@attribute c {x}\n@data\n1,'x\n", "line 4: a quote"),
        (
            "@attribute a real\n@attribute c {x}\n@data\n{7 1}\n",
            "line 4: expected an attribute's index",
        ),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn dates_are_times_once_one_of_them_shows_its_order() {
    let first = |dates: [&str; 2]| {
        let text = format!("day,class\n{},a\n{},b\n", dates[0], dates[1]);
        let dataset = Dataset::read(text.as_bytes(), &ColumnChoice::default()).unwrap();
        dataset.examples().next().unwrap().row[0]
    };
    let wanted = first(["2026-02-01", "2026-05-18"]);
    assert_eq!(
        [["01/02/2026", "18/05/2026"], ["02/01/2026", "05/18/2026"]].map(first),
        [wanted; 2]
    );
    assert_eq!(first(["01/02/2026", "03/04/2026"]), 0.0, "the first category");
}
