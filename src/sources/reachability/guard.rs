//! The addresses that are never connected to, whatever name led to them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Metadata services outside the link-local range: Alibaba's, Azure's and Oracle's.
const METADATA: [Ipv4Addr; 3] =
    [Ipv4Addr::new(100, 100, 100, 200), Ipv4Addr::new(168, 63, 129, 16), Ipv4Addr::new(192, 0, 0, 192)];

pub fn is_barred(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            v4.is_link_local()
                || v4.octets()[0] == 0
                || v4.is_multicast()
                || v4.is_broadcast()
                || METADATA.contains(&v4)
        }
        IpAddr::V6(v6) => {
            // Amazon's, Google's and Oracle's.
            let is_metadata = matches!(v6.segments(), [0xfd00, 0xec2 | 0xc1, ..] | [0xfd20, 0xce, ..]);
            is_metadata
                || v6.is_unicast_link_local()
                || v6.is_multicast()
                || carried(v6).is_some_and(|v4| is_barred(v4.into()))
        }
    }
}

/// The IPv4 address that a gateway would translate this one to.
fn carried(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        _ if address.is_loopback() => None,
        [0x64, 0xff9b, .., high, low] | [0, 0, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_local_and_metadata_addresses_are_barred_in_every_form() {
        let barred = "169.254.169.254 169.254.0.1 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: ::a9fe:a9fe \
            fe80::1 fd00:ec2::254 fd20:ce::254 100.100.100.200 168.63.129.16 192.0.0.192 0.0.0.0 :: 224.0.0.1";
        for (addresses, expected) in [(barred, true), ("10.96.0.10 203.0.113.7 2001:db8::1 fd00:10:96::a ::1", false)] {
            for address in addresses.split(' ') {
                assert_eq!(is_barred(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
