// SPDX-License-Identifier: MIT OR Apache-2.0

//! The SQLite database of amd-s2idle.

use std::{fs, io::Write};

use flate2::{write::GzEncoder, Compression};
use rusqlite::Connection;
use serde_json::{json, Value};

use crate::laptop::{assert_says, check, Laptop};

/// A shallow hour at 3.1 W, a good one that a pin ended, and one that never came back.
const DATABASE: &str = "
    CREATE TABLE prereq_data (t0, id, message, symbol);
    CREATE TABLE cycle_data (t0, id, message, symbol);
    CREATE TABLE debug (t0, id, message, priority);
    CREATE TABLE cycle (t0 INTEGER PRIMARY KEY, t1, requested, gpio, wake_irq, kernel, hw);
    CREATE TABLE battery (t0 INTEGER PRIMARY KEY, name, b0, b1, full, unit);
    INSERT INTO prereq_data VALUES
        (20240101000000, 0, 'GPU driver `amdgpu` not loaded', '❌'),
        (20250102025900, 0, 'AMD Ryzen 0 (family 19 model 74)', '💻'),
        (20250102025900, 1, 'Maker Book 14 (Books)', '💻'),
        (20250102025900, 2, 'Kernel 6.14.2', '🐧'),
        (20250102025900, 3, 'USB4 driver `thunderbolt` missing', '❌');
    INSERT INTO cycle VALUES
        (20250102030000, 20250102040000, 3600, '', '9', 3598, 0),
        (20250102233000, 20250103003000, 7200, '18', '7', 3598, 3564),
        (20250103080000, 20250103080000, 0, '', '', 0, 0);
    INSERT INTO cycle_data VALUES (20250102030000, 0, 'Did not reach hardware sleep state', '❌');
    INSERT INTO debug VALUES
        (20250102030000, 0, 'PM: suspend entry (s2idle)', 6),
        (20250102030000, 1, 'wlan0: associate with 3c:a6:2f:01:02:03', 6),
        (20250102030000, 2, 'PM: suspend exit', 6);
    INSERT INTO battery VALUES (20250102030000, 'BAT0', 40000000, 36900000, 50000000, 'W');";

fn with_database(sql: &str) -> Laptop {
    let laptop = Laptop::with("");
    Connection::open(laptop.path("data.db"))
        .unwrap()
        .execute_batch(sql)
        .unwrap();
    laptop
}

#[test]
fn it_gives_the_machine_the_failed_checks_the_residency_and_the_watts() {
    let laptop = with_database(DATABASE);
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed
        .write_all(&fs::read(laptop.path("data.db")).unwrap())
        .unwrap();
    laptop.write("packed", packed.finish().unwrap());
    laptop.text("collect data.db -o bundle");
    let bundle = zstd::decode_all(&fs::read(laptop.path("bundle")).unwrap()[..]).unwrap();
    assert!(!String::from_utf8_lossy(&bundle).contains("3c:a6"));

    for input in ["data.db", "packed", "bundle"] {
        let found = laptop.json(&format!("diagnose {input}"));
        assert_eq!(
            [&found["identity"]["product"], &found["identity"]["kernel"]],
            ["Maker Book 14", "6.14.2"]
        );
        let cycles = found["cycles"].as_array().unwrap().iter();
        let cycles: Value = cycles
            .map(|it| json!([it["outcome"], it["hw_sleep_us"], it["wake"]]))
            .collect();
        assert_eq!(
            cycles,
            json!([
                ["shallow", null, "IRQ 9"],
                ["slept", 3_564_000_000_u64, "GPIO 18"]
            ]),
            "{input}"
        );
        assert_says(&found["cycles"][0]["summary"], "thunderbolt");
        assert_says(
            &found["findings"].to_string().into(),
            "The battery gave 3.10 W",
        );
        assert_says(&found["warnings"][0], "2025-01-03 08:00:00 is left out");

        let found = laptop.json(&format!("doctor {input}"));
        assert_eq!(check(&found, "usb4-driver")["status"], "fail");
        assert_eq!(check(&found, "gpu-driver")["status"], "unknown");
    }
}

#[test]
fn the_time_in_hardware_sleep_is_not_rounded() {
    // Two nights, of which the second has 0.00% of hardware sleep.
    let laptop = with_database(&format!(
        "{DATABASE} DELETE FROM cycle; INSERT INTO cycle VALUES
            (20250104230000, 20250105070000, 28800, '', '9', 28798, 28712.386591),
            (20250105230000, 20250106070000, 28800, '', '9', 28798, 1.25)"
    ));
    laptop.text("collect data.db -o bundle");
    for input in ["data.db", "bundle"] {
        let found = laptop.json(&format!("diagnose {input}"));
        let times = [0, 1].map(|at| &found["cycles"][at]["hw_sleep_us"]);
        assert_eq!(
            json!(times),
            json!([28_712_386_591_u64, 1_250_000]),
            "{input}"
        );
    }
}

#[test]
fn another_or_a_damaged_database_is_refused() {
    let refusal = |laptop: &Laptop| {
        let output = laptop.run("diagnose data.db");
        assert_eq!(output.status.code(), Some(2));
        Value::from(String::from_utf8(output.stderr).unwrap())
    };
    let endless = "DROP TABLE debug; CREATE VIEW debug AS
        WITH RECURSIVE n(t0) AS (SELECT 1 UNION ALL SELECT t0 FROM n) SELECT t0, 'a' AS message FROM n";
    for sql in [
        "CREATE TABLE other (a)".into(),
        format!("{DATABASE}{endless}"),
    ] {
        assert_says(&refusal(&with_database(&sql)), "not amd-s2idle's");
    }
    let laptop = with_database(DATABASE);
    laptop.write(
        "data.db",
        &fs::read(laptop.path("data.db")).unwrap()[..5000],
    );
    assert_says(&refusal(&laptop), "cannot be read");
}
