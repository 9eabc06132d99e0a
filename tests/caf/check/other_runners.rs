//! ava, Bun, minitest, PHPUnit and CTest, for real and with no `caf.yaml`, and runners that caf does not know.

use super::runners::plain_project;
use super::*;

const ROWS: [&str; 3] = [
    "big | PASS | fails",
    "tax | PASS | errors",
    "tiny | PASS | passes",
];
const OLD_MODULE: &str = "exports.fee = () => 5;\n";
const MODULE: &str =
    "exports.fee = (total) => {\n  return total >= 50 ? 0 : 5;\n};\nexports.tax = () => 1;\n";

fn with_programs(project: Project, programs: &str) -> Project {
    programs
        .split(' ')
        .for_each(|name| project.machine.add_system_program(name));
    project
}

/// The tests never try a total of exactly 50.
#[track_caller]
fn misses_the_boundary(run: &Run) {
    let mutants = &run.json()["mutants"];
    assert!(mutants["caught"].as_u64() > Some(0), "{run}");
    assert_contains(&mutants["survivors"].to_string(), r#""original":">=""#);
}

#[test]
#[ignore = "needs node, ava and Bun"]
fn ava_and_bun() {
    for (runner, head, is) in [
        ("ava", "import test from 'ava';", "t.is(GOT, WANT)"),
        (
            "bun test",
            "import { expect, test } from 'bun:test';",
            "expect(GOT).toBe(WANT)",
        ),
    ] {
        let file = |tests: &[(&str, &str, u8)]| {
            let argument = if runner == "ava" { "t" } else { "" };
            let test = |(title, call, value): &(&str, &str, u8)| {
                let assertion = is
                    .replace("GOT", &format!("shop.{call}"))
                    .replace("WANT", &value.to_string());
                format!("test('{title}', ({argument}) => {{ {assertion}; }});\n")
            };
            format!(
                "{head}\nimport shop from '../shop.cjs';\n{}",
                String::from_iter(tests.iter().map(test))
            )
        };
        let packages = Machine::tools().join("runners/node_modules");
        let manager = if runner == "ava" { "npm" } else { "bun" };
        let config = format!(
            "install: ['mkdir node_modules && ln -s {0}/ava {0}/.bin node_modules']\nchecks: [{manager} run test]\nsandbox: {{readable: [{0}]}}\n",
            packages.display()
        );
        let manifest = json!({"type": "module", "scripts": {"test": runner}}).to_string();
        let files = [
            ("caf.yaml", &*config),
            ("package.json", &manifest),
            ("shop.cjs", OLD_MODULE),
            ("test/old.test.js", &file(&[("big", "fee(1)", 5)])),
        ];
        let project = plain_project(&["node", "npm", "bun"], &files);
        project.write("shop.cjs", MODULE);
        project.write(
            "test/new.test.js",
            &file(&[
                ("big", "fee(80)", 0),
                ("tiny", "fee(2)", 5),
                ("tax", "tax()", 1),
            ]),
        );
        misses_the_boundary(&project.finds_tests("PROVED", &ROWS));

        project.replace("shop.cjs", "total >= 50", "total >= 50 || total == 1");
        project.concludes("", "FAIL", "fails: big");
        project.write("shop.cjs", MODULE);
        project.replace("test/new.test.js", "../shop.cjs", "../gone.cjs");
        project.concludes("", "FAIL", "");
    }
}

#[test]
#[ignore = "needs ruby, rake and minitest"]
fn minitest() {
    let head = "require 'minitest/autorun'\nrequire 'shop'\n";
    let files = [
        ("caf.yaml", "checks: [rake test]\n"),
        (
            "Rakefile",
            "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
        ),
        ("lib/shop.rb", "def fee(total)\n  5\nend\n"),
        (
            "test/old_test.rb",
            &format!(
                "{head}class OldTest < Minitest::Test\n  def test_one\n    puts 'hi'\n    assert_equal 5, fee(1)\n  end\nend\n"
            ),
        ),
    ];
    let project = with_programs(plain_project(&[], &files), "ruby rake");
    project.write(
        "lib/shop.rb",
        "def fee(total)\n  total >= 50 ? 0 : 5\nend\n\ndef tax\n  1\nend\n",
    );
    let tests = "describe 'Shop' do\n  it('big') { assert_equal 0, fee(80) }\n  it('tiny') { assert_equal 5, fee(2) }\n  it('tax') { assert_equal 1, tax }\nend\n";
    project.write("test/new_test.rb", &[head, tests].concat());
    misses_the_boundary(&project.finds_tests("PROVED", &ROWS));
    project.replace("lib/shop.rb", "total >= 50", "total >= 50 || total == 1");
    project.concludes("", "FAIL", "fails: test_one");
}

#[test]
#[ignore = "needs php, Composer and PHPUnit"]
fn phpunit() {
    let class = |name: &str, body: &str| {
        format!("<?php\nclass {name} extends PHPUnit\\Framework\\TestCase\n{{\n{body}}}\n")
    };
    let shop =
        |body: &str| format!("<?php\ndeclare(strict_types=1);\n\nclass Shop\n{{\n{body}}}\n");
    let files = [
        (
            "composer.json",
            r#"{"autoload": {"psr-4": {"": "src"}}, "repositories": [{"packagist.org": false}]}"#,
        ),
        (
            "phpunit.xml",
            r#"<phpunit bootstrap="vendor/autoload.php"><testsuite name="a"><directory>tests</directory></testsuite></phpunit>"#,
        ),
        (
            "src/Shop.php",
            &shop("static function fee($total) {\n  return 5;\n}\n"),
        ),
        (
            "tests/OldTest.php",
            &class(
                "OldTest",
                "function testOne() { $this->assertSame(5, Shop::fee(1)); }\n",
            ),
        ),
    ];
    let project = with_programs(plain_project(&[], &files), "php composer phpunit");
    let code = "static function fee($total) {\n  if ($total < 0) {\n    return -1;\n  }\n  return $total >= 50 ? 0 : 5;\n}\nstatic function tax() { return 1; }\n";
    project.write("src/Shop.php", &shop(code));
    let tests = "/** @test\n * @dataProvider rows */\nfunction big($total) { $this->assertSame(0, Shop::fee($total)); }\nstatic function rows() { return [[80], [90]]; }\n\
        /** @test */\nfunction tiny() { self::assertSame(5, Shop::fee(2)); }\n/** @test */\nfunction tax() { $this->assertSame(1, Shop::tax()); }\n";
    project.write("tests/NewTest.php", &class("NewTest", tests));
    let run = project
        .finds_tests("PROVED", &ROWS)
        .has(json!({"files": [{"evidence": "run", "neverRun": [[8, 8]]}, {}]}));
    misses_the_boundary(&run);

    project.replace(
        "tests/OldTest.php",
        "{ $this",
        "{ $this->markTestSkipped('later'); $this",
    );
    project.concludes("", "PROVED", "").warns("testOne");
    project.git(&["checkout", "tests/OldTest.php"]);
    project.replace("src/Shop.php", "$total < 0", "$total < 2");
    project.concludes("", "FAIL", "fails: testOne");
}

const COMPILERS: &str = "cmake ctest make cc c++ as ld ar ranlib";

#[test]
#[ignore = "needs CMake, make and gcc"]
fn ctest_with_programs_in_strict_c() {
    let start = "cmake_minimum_required(VERSION 3.21)\nproject(shop C)\nenable_testing()\n\
        add_compile_options(-std=c89 -pedantic -Wall -Wextra -Werror)\nadd_library(shop shop.c)\n";
    let entry = |name: &str| {
        format!(
            "add_executable({name} tests/{name}.c)\ntarget_link_libraries({name} shop)\nadd_test(run_{name} {name})\n"
        )
    };
    let test = |condition: &str| {
        format!(
            "#include <assert.h>\nint fee(int);\nint main(void) {{ assert({condition}); return 0; }}\n"
        )
    };
    let files = [
        ("CMakeLists.txt", &*format!("{start}{}", entry("old"))),
        (
            "shop.c",
            "int fee(int total) {\n    return total ? 5 : 5;\n}\n",
        ),
        ("tests/old.c", &test("fee(1) == 5")),
    ];
    let project = with_programs(plain_project(&[], &files), COMPILERS);
    project.write("shop.c", "int fee(int total) {\n    if (total < 0) {\n        return -1;\n    }\n    return total >= 50 ? 0 : 5;\n}\n");
    project.write(
        "CMakeLists.txt",
        &format!("{start}{}{}", entry("old"), entry("big")),
    );
    project.write("tests/big.c", &test("fee(80) == 0"));
    let run = project.finds_tests("PROVED", &["- | PASS | fails"]);
    assert_contains(&run.json()["files"].to_string(), "[[3,3]]");
    misses_the_boundary(&run);
    project.replace("shop.c", "total < 0", "total < 2");
    project.concludes("", "FAIL", "fails: run_old");
}

#[test]
#[ignore = "needs CMake, make, g++ and GoogleTest"]
fn ctest_with_the_cases_of_googletest() {
    let recipe = "cmake_minimum_required(VERSION 3.21)\nproject(shop CXX)\noption(SHOP_TESTS \"Build them\" OFF)\nif(SHOP_TESTS)\nenable_testing()\n\
        find_package(GTest REQUIRED)\nadd_executable(all_tests shop.cpp shop_test.cpp)\ntarget_link_libraries(all_tests GTest::gtest_main)\n\
        include(GoogleTest)\ngtest_discover_tests(all_tests)\nendif()\n";
    let old = "#include <gtest/gtest.h>\nint fee(int);\nTEST(Fee, One) { EXPECT_EQ(fee(1), 5); }\n";
    let files = [
        ("CMakeLists.txt", recipe),
        ("shop.cpp", "int fee(int) {\n    return 5;\n}\n"),
        ("shop_test.cpp", old),
    ];
    let project = with_programs(plain_project(&[], &files), COMPILERS);
    project.write(
        "shop.cpp",
        "int fee(int total) {\n    return total >= 50 ? 0 : 5;\n}\n",
    );
    project.write(
        "shop_test.cpp",
        &format!(
            "{old}TEST(Fee, Big) {{ EXPECT_EQ(fee(80), 0); }}\nTEST(Fee, Tiny) {{ fee(2); }}\n"
        ),
    );
    let run = project
        .finds_tests("PROVED", &["Big | PASS | fails", "Tiny | PASS | passes"])
        .warns("asserts-nothing");
    misses_the_boundary(&run);

    // A test of a new function does not link on the base.
    project.write(
        "shop.cpp",
        "int fee(int) {\n    return 5;\n}\nint tax() {\n    return 1;\n}\n",
    );
    project.write(
        "shop_test.cpp",
        &format!("{old}int tax();\nTEST(Tax, Flat) {{ EXPECT_EQ(tax(), 1); }}\n"),
    );
    project.finds_tests("PROVED", &["Flat | PASS | errors"]);
}

#[test]
fn a_runner_that_writes_tap_or_junit_needs_no_rule() {
    let tap = "echo 1..2; echo 'ok 1 - starts'; echo \"$(grep -q world greeting.txt || echo 'not ')ok 2 - greets\"";
    let junit = "mkdir -p out/a; echo \"<testsuite><testcase name='starts'/><testcase name='greets'>\
        $(grep -q world greeting.txt || echo '<failure/>')</testcase></testsuite>\" >out/a/report.xml";
    for report in [tap, junit] {
        let runner = format!(
            "grep -q greets tests/shop_test.lua || exit 0\n{report}\ngrep -q world greeting.txt\n"
        );
        let files = [
            ("caf.yaml", "checks: [sh run-tests]\n"),
            ("run-tests", &runner),
        ];
        let project = Project::new().with_files(&files).on_feature();
        project.write("greeting.txt", "hello, world\n");
        project.write(
            "tests/shop_test.lua",
            "it('starts', start)\nit('greets', greet)\n",
        );
        project.finds_tests(
            "PROVED",
            &["greets | PASS | fails", "starts | PASS | passes"],
        );
    }
}
