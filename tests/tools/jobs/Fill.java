// Fill MIB: keeps that much on the heap, and prints a checksum and the size of the heap in MiB.
import java.util.Arrays;
import java.util.zip.CRC32;

public class Fill {
	public static void main(String[] args) {
		byte[][] blocks = new byte[Integer.parseInt(args[0]) * 16][1 << 16];
		CRC32 checksum = new CRC32();

		for (int i = 0; i < blocks.length; i++)
			Arrays.fill(blocks[i], (byte) i);
		for (byte[] block : blocks)
			checksum.update(block);
		System.out.println(checksum.getValue() + " " + (Runtime.getRuntime().maxMemory() >> 20));
	}
}
