use super::*;

/// `UPDATE_EXPECT=1` writes the table anew.
#[test]
fn the_manual_has_the_same_table() {
    const HEADER: &str =
        "| Name | APIs | spvc emits | Drivers | The bug |\n|---|---|---|---|---|\n";
    let row = |workaround: &Workaround| {
        let it = workaround.description();
        let apis: Vec<_> = it.apis.iter().map(Api::to_string).collect();
        let (apis, emits, drivers, fault) = (apis.join(", "), it.emits, it.drivers, it.fault);
        format!("| `{workaround:?}` | {apis} | {emits} | {drivers} | {fault} |\n")
    };
    let rows: String = Workaround::ALL.iter().map(row).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/drivers.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (before, rest) = page.split_once(HEADER).unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    expect_test::expect_file![path].assert_eq(&format!("{before}{HEADER}{rows}\n{after}"));
}

#[test]
fn an_api_gets_the_workarounds_that_name_it() {
    for api in [Api::Vulkan, Api::OpenGl, Api::OpenCl] {
        for &workaround in Workaround::ALL {
            let is_named = workaround.description().apis.contains(&api);
            assert_eq!(Workarounds::of_api(api).contains(workaround), is_named);
        }
    }
}
