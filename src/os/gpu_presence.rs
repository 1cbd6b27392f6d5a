//! Whether the host has a GPU, going by sysfs and `/dev`, even if its driver is broken.

use std::path::Path;

/// PCI vendor ids, each with a prefix of the device class. AMD's VGA class is left out, since many CPUs have such a device built in.
const CARDS: [(&str, &str); 3] = [("0x10de", "0x03"), ("0x1002", "0x0380"), ("0x1002", "0x12")];

/// Names a PCI device or a device file that shows a GPU to be there.
pub fn gpu_evidence() -> Option<String> {
    evidence_under(Path::new("/"))
}

fn evidence_under(root: &Path) -> Option<String> {
    let is_card = |device: &Path| {
        let [vendor, class] =
            ["vendor", "class"].map(|name| std::fs::read_to_string(device.join(name)).unwrap_or_default());
        CARDS.iter().any(|card| vendor.trim() == card.0 && class.starts_with(card.1))
    };
    let mut devices = root.join("sys/bus/pci/devices").read_dir().into_iter().flatten().flatten();
    let on_the_bus = devices.find(|device| is_card(&device.path()));
    (on_the_bus.map(|device| format!("PCI device {}", device.file_name().display())))
        .or_else(|| root.join("dev/nvidiactl").exists().then(|| "/dev/nvidiactl".into()))
}

#[cfg(test)]
#[test]
fn a_gpu_on_the_bus_is_a_sign_and_its_makers_other_devices_are_not() {
    let root = tempfile::tempdir().unwrap();
    let add = |address: &str, vendor: &str, class: &str| {
        let device = root.path().join("sys/bus/pci/devices").join(address);
        std::fs::create_dir_all(&device).unwrap();
        std::fs::write(device.join("vendor"), format!("{vendor}\n")).unwrap();
        std::fs::write(device.join("class"), format!("{class}\n")).unwrap();
    };
    add("0000:01:00.0", "0x1a03", "0x030000");
    add("0000:02:00.0", "0x10de", "0x060400");
    add("0000:03:00.0", "0x1002", "0x030000");
    assert_eq!(evidence_under(root.path()), None);
    add("0000:3b:00.0", "0x10de", "0x030200");
    assert_eq!(evidence_under(root.path()).as_deref(), Some("PCI device 0000:3b:00.0"));
}
