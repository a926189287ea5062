// Index lists, laid out as in src/moves/places.rs.

struct Box {
    u32 position, start, run, rows, planes;
    u32 row_stride, plane_stride, volume_stride;
    Divisor by_run, by_rows, by_planes;

    // Entry `k` of the whole list, which lies in this box.
    DEVICE u32 at(u32 k) const {
        const u32 cell = k - position;
        if (cell < run) return start + cell;
        const u32 row = by_run.quotient(cell);
        const u32 plane = by_rows.quotient(row);
        const u32 volume = by_planes.quotient(plane);
        return start + (cell - row * run) + (row - plane * rows) * row_stride +
               (plane - volume * planes) * plane_stride + volume * volume_stride;
    }
};

// One of three: an entry an index, several boxes, or one box that costs no load.
struct Places {
    const u32* listed;
    const Box* boxes;
    u64 box_count;
    Box only;

    DEVICE u32 at(u32 k) const {
        if (listed) return listed[k];
        if (!boxes) return only.at(k);
        const Box* box = boxes;
        for (u32 left = u32(box_count); left > 1; left -= left / 2) {
            if (box[left / 2].position <= k) box += left / 2;
        }
        return box->at(k);
    }
};
