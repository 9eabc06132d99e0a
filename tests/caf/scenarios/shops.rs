//! One small shop in each language. Shipping costs 5, and the ticket makes it free from a total of 50.

pub type File = (&'static str, &'static str);

pub struct Shop {
    pub name: &'static str,
    pub tools: &'static [&'static str],
    pub project_files: &'static [File],
    pub source: File,
    /// The source's statement that sets the fee, and one that does what the ticket asks.
    pub flat_fee: &'static str,
    pub free_from_50: &'static str,
    /// Checks the fee of a small order, and the tax.
    pub old_test: File,
    /// Checks that a total of 50 ships free.
    pub new_test: File,
    pub suite_command: &'static str,
    pub new_test_command: &'static str,
}

pub const NODE: Shop = Shop {
    name: "node --test",
    tools: &["node", "npm"],
    project_files: &[
        (".gitignore", "node_modules\ndist\n.cache\n*.local.json\n"),
        (
            "package.json",
            r#"{
  "name": "shop",
  "version": "1.0.0",
  "scripts": {
    "test": "node --test"
  }
}
"#,
        ),
    ],
    source: (
        "shop.js",
        "exports.shipping = (total) => {\n  return 5;\n};\nexports.tax = (total) => total / 10;\n",
    ),
    flat_fee: "return 5;",
    free_from_50: "return total >= 50 ? 0 : 5;",
    old_test: (
        "shop.test.js",
        "const test = require('node:test');
const assert = require('node:assert');
const shop = require('./shop');

test('a small order pays', () => {
  assert.equal(shop.shipping(10), 5);
});

test('tax is a tenth', () => {
  assert.equal(shop.tax(100), 10);
});
",
    ),
    new_test: (
        "free.test.js",
        "const test = require('node:test');
const assert = require('node:assert');
const shop = require('./shop');

test('a large order ships free', () => {
  assert.equal(shop.shipping(50), 0);
});
",
    ),
    suite_command: "node --test",
    new_test_command: "node --test free.test.js",
};

pub const UNITTEST: Shop = Shop {
    name: "unittest",
    tools: &["python3"],
    project_files: &[(".gitignore", "__pycache__\n")],
    source: (
        "shop.py",
        "def shipping(total):\n    return 5\n\n\ndef tax(total):\n    return total / 10\n",
    ),
    flat_fee: "return 5",
    free_from_50: "return 0 if total >= 50 else 5",
    old_test: (
        "test_shop.py",
        "import unittest
import shop


class Shop(unittest.TestCase):
    def test_small_order(self):
        self.assertEqual(shop.shipping(10), 5)

    def test_tax(self):
        self.assertEqual(shop.tax(100), 10)
",
    ),
    new_test: (
        "test_free.py",
        "import unittest
import shop


class Free(unittest.TestCase):
    def test_large_order(self):
        self.assertEqual(shop.shipping(50), 0)
",
    ),
    suite_command: "python3 -m unittest",
    new_test_command: "python3 -m unittest test_free.py",
};

pub const PYTEST: Shop = Shop {
    name: "pytest",
    tools: &["python3", "pytest"],
    project_files: &[
        (".gitignore", "__pycache__\n.pytest_cache\n"),
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
    ],
    old_test: (
        "test_shop.py",
        "import shop\n\n\ndef test_small_order():\n    assert shop.shipping(10) == 5\n",
    ),
    new_test: (
        "test_free.py",
        "import shop\n\n\ndef test_large_order():\n    assert shop.shipping(50) == 0\n",
    ),
    suite_command: "pytest",
    new_test_command: "pytest test_free.py",
    ..UNITTEST
};

pub const RUST: Shop = Shop {
    name: "cargo test",
    tools: &["cargo"],
    project_files: &[
        (".gitignore", "target\nCargo.lock\n"),
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n",
        ),
    ],
    source: (
        "src/lib.rs",
        "pub fn shipping(total: u32) -> u32 {\n    5\n}\n",
    ),
    flat_fee: "5",
    free_from_50: "if total >= 50 { 0 } else { 5 }",
    old_test: (
        "tests/fees.rs",
        "#[test]\nfn small_order() {\n    assert_eq!(shop::shipping(10), 5);\n}\n",
    ),
    new_test: (
        "tests/free.rs",
        "#[test]\nfn large_order() {\n    assert_eq!(shop::shipping(50), 0);\n}\n",
    ),
    suite_command: "cargo test",
    new_test_command: "cargo test --test free",
};

pub const GO: Shop = Shop {
    name: "go test",
    tools: &["go"],
    project_files: &[("go.mod", "module shop\n\ngo 1.21\n")],
    source: (
        "shop.go",
        "package shop\n\nfunc Shipping(total int) int {\n\treturn 5\n}\n",
    ),
    flat_fee: "return 5",
    free_from_50: "if total >= 50 {\n\t\treturn 0\n\t}\n\treturn 5",
    old_test: (
        "shop_test.go",
        r#"package shop

import "testing"

func TestSmallOrder(t *testing.T) {
	if Shipping(10) != 5 {
		t.Fatal("a small order must pay")
	}
}
"#,
    ),
    new_test: (
        "free_test.go",
        r#"package shop

import "testing"

func TestLargeOrder(t *testing.T) {
	if Shipping(50) != 0 {
		t.Fatal("wrong fee")
	}
}
"#,
    ),
    suite_command: "go test ./...",
    new_test_command: "go test -run TestLargeOrder .",
};
